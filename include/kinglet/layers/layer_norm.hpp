#pragma once

#include <kinglet/detail/fraction.hpp>
#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(layer_norm_epsilon, "the epsilon of a LayerNorm must be finite and not negative");

struct LayerNormSpec {
  double epsilon = 1e-5;

  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (!is_finite_number(epsilon) || epsilon < 0) return layer_norm_epsilon;
    return {input, 2 * input.size()};
  }
  constexpr bool operator==(const LayerNormSpec&) const = default;
};

}  // namespace detail

/// Standardises each sample over all its values, then gives each value a weight and a bias.
struct LayerNorm : detail::PlainLayer {
  static constexpr detail::LayerNormSpec spec{};
};

/// A LayerNorm that adds `Epsilon` to the variance, in place of 1e-5.
template <detail::Fraction Epsilon>
struct LayerNormWithEpsilon : detail::PlainLayer {
  static constexpr detail::LayerNormSpec spec{Epsilon.value()};
};

}  // namespace kinglet
