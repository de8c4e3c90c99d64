#pragma once

#include <kinglet/detail/graph/move.hpp>

namespace kinglet::detail::sample {

// Index i of the output reads index i / repeat + offset of an axis of the input.
struct MoveAxis {
  int length = 1;
  int source_length = 1;
  int stride = 0;  // in the input; 0 for a broadcast
  int offset = 0;
  int repeat = 1;

  // Every index reads the one after its neighbour's, with no padding.
  [[nodiscard]] constexpr bool is_plain() const {
    return repeat == 1 && offset >= 0 && length <= source_length - offset;
  }
  // Or -1 for a zero.
  [[nodiscard]] constexpr int source_index(int index, Fill fill) const {
    return filled_index((repeat == 1 ? index : index / repeat) + offset, source_length, fill);
  }
};

// A Move on as few axes as it needs, so that its innermost runs are long.
struct MoveStep {
  MoveAxis axes[Shape::max_rank] = {};  // innermost first
  int rank = 0;
  int first = 0;  // where indices count from
  Fill fill = Fill::zeros;
};

constexpr MoveStep plan_move(const op::Move& move) {
  MoveStep step{.fill = move.fill};
  for (int index = move.output.rank - 1; index >= 0; --index) {
    const op::Move::Axis& from = move.axes[index];
    MoveAxis axis{move.output[index], move.input[from.source], move.source_stride(index),
                  from.offset, from.repeat};
    if (axis.length <= axis.repeat && axis.offset >= 0 && axis.offset < axis.source_length) {
      step.first += axis.offset * axis.stride;
      axis = {axis.length, axis.length};
    } else if (axis.is_plain()) {
      step.first += axis.offset * axis.stride;
      axis = {axis.length, axis.length, axis.stride};
    }
    if (axis.length == 1 && axis.is_plain()) continue;
    MoveAxis& inner = step.axes[step.rank == 0 ? 0 : step.rank - 1];
    if (step.rank > 0 && axis.is_plain() && inner.is_plain() &&
        axis.stride == 1LL * inner.stride * inner.length) {
      inner.source_length = inner.length *= axis.length;
    } else {
      step.axes[step.rank++] = axis;
    }
  }
  return step;
}

}  // namespace kinglet::detail::sample
