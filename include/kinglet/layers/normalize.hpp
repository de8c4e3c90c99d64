#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

struct NormalizeSpec {
  [[nodiscard]] static constexpr Inferred infer(Shape input) { return input; }
  constexpr bool operator==(const NormalizeSpec&) const = default;
};

}  // namespace detail

/// A fixed scale and shift for each channel, which `set_normalization` sets and training leaves
/// alone. Until then it changes nothing.
struct Normalize : detail::PlainLayer {
  static constexpr detail::NormalizeSpec spec{};
};

}  // namespace kinglet
