#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

struct FlattenSpec : NoFields, NoOperation {
  static constexpr std::string_view kind = "Flatten";

  [[nodiscard]] static constexpr Inferred infer(Shape input) {
    return Shape{static_cast<int>(input.size())};
  }
  constexpr bool operator==(const FlattenSpec&) const = default;
};

}  // namespace detail

/// Makes a sample flat, keeping the order of its values.
struct Flatten : detail::PassingLayer {
  static constexpr detail::FlattenSpec spec{};
};

}  // namespace kinglet
