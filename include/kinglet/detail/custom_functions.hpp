#pragma once

#include <concepts>
#include <kinglet/layer_tiles.hpp>
#include <string_view>

namespace kinglet::detail {

template <class T>
struct CustomFunctions {
  void (*initialize)(Shape input, ParameterView<T> parameters) = nullptr;
  void (*forward)(const ForwardTile<T>& tile) = nullptr;
  void (*backward)(const BackwardTile<T>& tile) = nullptr;
};

// The code of a user's own layer, without its type.
struct CustomCode {
  std::string_view name = {};
  CustomFunctions<float> in_float = {};
  CustomFunctions<double> in_double = {};

  template <class T>
  [[nodiscard]] constexpr const CustomFunctions<T>& functions() const {
    if constexpr (std::same_as<T, float>) {
      return in_float;
    } else {
      return in_double;
    }
  }
};

}  // namespace kinglet::detail
