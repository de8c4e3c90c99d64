#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(residual_shape,
               "the result of its layers cannot be added to its input; a Residual's layers must "
               "keep the shape");

struct ResidualSpec : ContainerSpec {
  static constexpr std::string_view kind = "Residual";

  static constexpr Inferred join(Shape input, const List<Tensor>& results) {
    if (results[0].shape != input) return {residual_shape, results[0].shape};
    return input;
  }
  static constexpr Tensor build(auto& graph, const Joint& joint) {
    return graph.add(op::Sum{}, {joint.input, joint.results[0]}, joint.output);
  }
};

}  // namespace detail

/// x + Layers(x): a skip connection around layers that keep the shape.
template <class... Layers>
struct Residual : detail::PlainLayer {
  using InnerLayers = detail::TypeList<Layers...>;
  static constexpr detail::ResidualSpec spec{};
};

}  // namespace kinglet
