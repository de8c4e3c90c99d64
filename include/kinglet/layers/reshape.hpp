#pragma once

#include <cstdint>
#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(reshape_dimensions,
               "Reshape takes one to six dimensions, each at least 1 but for one that may be -1");
KINGLET_REASON(reshape_size, "the new shape must hold as many values as its input does");
KINGLET_REASON(permute_axes, "Permute must name each axis of its input once, counting from 0");

struct ReshapeSpec {
  static constexpr std::string_view kind = "Reshape";
  Shape shape;

  constexpr void fields(auto& field) { field("shape", shape, AsArgument{}); }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (shape.rank < 1 || shape.rank > Shape::max_rank) return reshape_dimensions;
    Shape output = shape;
    int open_axis = -1;
    for (int axis = 0; axis < shape.rank; ++axis) {
      if (shape[axis] >= 1) continue;
      if (shape[axis] != -1 || open_axis >= 0) return reshape_dimensions;
      open_axis = axis;
      output.dimensions[axis] = 1;
    }
    if (open_axis >= 0) {
      output.dimensions[open_axis] = static_cast<int>(input.size() / output.size());
    }
    if (output.size() != input.size()) return reshape_size;
    return output;
  }
  static constexpr Tensor build(auto& /*graph*/, Tensor x, Shape /*output*/) { return x; }
  constexpr bool operator==(const ReshapeSpec&) const = default;
};

struct PermuteSpec {
  static constexpr std::string_view kind = "Permute";
  Shape axes;  // of the input, in the order of the output's

  constexpr void fields(auto& field) { field("axes", axes, AsArgument{}); }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (axes.rank != input.rank) return permute_axes;
    bool is_taken[Shape::max_rank] = {};
    Shape output;
    for (const int axis : axes) {
      if (axis < 0 || axis >= input.rank || is_taken[axis]) return permute_axes;
      is_taken[axis] = true;
      output.append(input[axis]);
    }
    return output;
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    op::Move move{x.shape, output};
    for (int axis = 0; axis < axes.rank; ++axis) move.axes[axis].source = axes[axis];
    return graph.move(move, x);
  }
  constexpr bool operator==(const PermuteSpec&) const = default;
};

}  // namespace detail

/// Gives a sample another shape, keeping the order of its values. One dimension may be -1, which
/// stands for what the others leave.
template <int... Dimensions>
struct Reshape : detail::PassingLayer {
  static constexpr detail::ReshapeSpec spec{detail::Shape{Dimensions...}};
};

/// Reorders the axes of a sample, counted from 0: `Permute<2, 0, 1>` turns [H][W][C] into
/// [C][H][W].
template <int... Axes>
struct Permute : detail::PassingLayer {
  static constexpr detail::PermuteSpec spec{detail::Shape{Axes...}};
};

}  // namespace kinglet
