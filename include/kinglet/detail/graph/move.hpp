#pragma once

#include <array>
#include <kinglet/detail/geometry.hpp>
#include <kinglet/detail/shape.hpp>

namespace kinglet::detail {

// What lies beyond the ends of an axis.
enum class Fill { zeros, reflect, edge, circular };
constexpr auto choices_of(Fill /*any*/) {
  return std::array{"zeros", "reflect", "edge", "circular"};
}

// The index that stands in for `place` on an axis of that length, or -1 for a zero.
constexpr int filled_index(int place, int length, Fill fill) {
  if (place >= 0 && place < length) return place;
  const int last = length - 1;
  if (fill == Fill::reflect) return place < 0 ? -place : last - (place - last);
  if (fill == Fill::edge) return place < 0 ? 0 : last;
  if (fill == Fill::circular) return place < 0 ? place + length : place - length;
  return -1;
}

namespace op {

// Each output is one of the inputs, or 0: padding, slices, permutations, upsampling and broadcasts.
struct Move {
  // Index i of an output axis reads index i / repeat + offset of the input's axis `source`.
  struct Axis {
    int source = 0;
    int offset = 0;
    int repeat = 1;
  };

  Shape input;
  Shape output;
  Axis axes[Shape::max_rank] = {};
  Fill fill = Fill::zeros;
  bool transposed = false;  // from `output` to `input`, summing what came from one place

  // The Move that changes nothing, from which the others are made.
  static constexpr Move copy(Shape shape) {
    Move move{shape, shape};
    for (int axis = 0; axis < shape.rank; ++axis) move.axes[axis].source = axis;
    return move;
  }

  // With `length` indices of one axis from `first` on. Either end may lie outside.
  [[nodiscard]] constexpr Move cut(int axis, int first, int length) const {
    Move move = *this;
    move.axes[axis].offset = first;
    move.output.dimensions[axis] = length;
    return move;
  }

  [[nodiscard]] constexpr Move repeated(int axis, int times) const {
    Move move = *this;
    move.axes[axis].repeat = times;
    move.output.dimensions[axis] *= times;
    return move;
  }

  // Puts each plane of `from` into one of the size `to`, at the distance `before` from its corner.
  static constexpr Move pad(Image from, Extent before, Extent to, Fill fill = Fill::zeros) {
    Move move = copy({from.channels, from.plane.height, from.plane.width});
    move.fill = fill;
    return move.cut(1, -before.height, to.height).cut(2, -before.width, to.width);
  }

  [[nodiscard]] constexpr bool keeps(int axis) const {
    return axes[axis].source == axis && axes[axis].offset == 0 && axes[axis].repeat == 1 &&
           output[axis] == input[axis];
  }

  // Along the input's axis, or -1 for a zero.
  [[nodiscard]] constexpr int source_index(int axis, int index) const {
    return filled_index(index / axes[axis].repeat + axes[axis].offset, input[axes[axis].source],
                        fill);
  }

  // From one index of the input's axis to the next.
  [[nodiscard]] constexpr int source_stride(int axis) const {
    int stride = 1;
    for (int inner = axes[axis].source + 1; inner < input.rank; ++inner) stride *= input[inner];
    return stride;
  }
};

}  // namespace op
}  // namespace kinglet::detail
