#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(constant_dimensions, "ConstantTensor takes one to six dimensions, each at least 1");

struct ConstantSpec {
  static constexpr std::string_view kind = "ConstantTensor";
  Shape shape = {1};

  constexpr void fields(auto& field) { field("shape", shape, AsArgument{}); }
  [[nodiscard]] constexpr Inferred infer(Shape /*input*/) const {
    if (check_input(shape).refused) return constant_dimensions;
    return shape;
  }
  static constexpr Tensor build(auto& graph, Tensor /*x*/, Shape output) {
    return graph.add(op::Parameters{graph.add_fixed("value", output, 0)}, {}, output);
  }
  constexpr bool operator==(const ConstantSpec&) const = default;
};

}  // namespace detail

/// Ignores its input, and gives stored values of this shape. They are 0 until a file sets them, and
/// training leaves them alone.
template <int... Dimensions>
struct ConstantTensor : detail::PlainLayer {
  static constexpr detail::ConstantSpec spec{detail::Shape{Dimensions...}};
};

}  // namespace kinglet
