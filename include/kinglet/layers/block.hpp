#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

struct BlockSpec : ContainerSpec {
  static constexpr std::string_view kind = "Block";

  static constexpr Inferred join(Shape /*input*/, const List<Tensor>& results) {
    return results[0].shape;
  }
  static constexpr Tensor build(auto& /*graph*/, const Joint& joint) { return joint.results[0]; }
};

struct BlockLayer : PlainLayer {};

}  // namespace detail

/// Layers in turn, as one. `Block<>` passes its input on.
template <class... Layers>
struct Block : detail::BlockLayer {
  using InnerLayers = detail::TypeList<Layers...>;
  static constexpr detail::BlockSpec spec{};
};

}  // namespace kinglet
