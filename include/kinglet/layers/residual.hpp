#pragma once

#include <kinglet/detail/shape_rule.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(residual_shape,
               "the result of its layers cannot be added to its input; a Residual's layers must "
               "keep the shape");

// The layers inside are in LayerDescription::body.
struct ResidualSpec {
  [[nodiscard]] static constexpr Inferred infer(Shape input) { return input; }

  // `body` is the network up to the last layer inside.
  [[nodiscard]] static constexpr Inferred close(Shape input, const Inferred& body) {
    if (body.output != input) return {residual_shape, body.output};
    return body;
  }
  constexpr bool operator==(const ResidualSpec&) const = default;
};

}  // namespace detail

/// x + Layers(x): a skip connection around layers that keep the shape.
template <class... Layers>
struct Residual {};

}  // namespace kinglet
