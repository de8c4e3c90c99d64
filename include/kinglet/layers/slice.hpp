#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(slice_axis, "Slice needs an axis that its input has, counting from 0");
KINGLET_REASON(slice_range,
               "Slice<Begin, End> needs 0 <= Begin < End, and an End that is within its input");

struct SliceSpec {
  static constexpr std::string_view kind = "Slice";
  int begin = 0;
  int end = 1;
  int axis = 0;

  constexpr void fields(auto& field) {
    field("begin", begin, AsArgument{});
    field("end", end, AsArgument{});
    field("axis", axis, AsArgument{});
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (axis < 0 || axis >= input.rank) return slice_axis;
    if (begin < 0 || begin >= end || end > input[axis]) return slice_range;
    input.dimensions[axis] = end - begin;
    return input;
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape /*output*/) const {
    return graph.move(op::Move::copy(x.shape).cut(axis, begin, end - begin), x);
  }
  constexpr bool operator==(const SliceSpec&) const = default;
};

}  // namespace detail

/// Positions `Begin` to `End - 1` of one axis of a sample. Axes count from 0.
template <int Begin, int End, int Axis = 0>
struct Slice : detail::PlainLayer {
  static constexpr detail::SliceSpec spec{Begin, End, Axis};
};

}  // namespace kinglet
