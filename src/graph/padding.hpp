#pragma once

#include "src/graph/plan.hpp"

namespace kinglet::detail {

// An operand, as a value of size `plane` with zeros around it.
struct Unpadded {
  ValueId value;
  Extent plane;
  Extent before = {0, 0};
};

// Looks through the Move that wrote `value`, if there is one and it only pads with zeros.
inline Unpadded without_padding(ValueId value, Image padded, const Operation* writer) {
  const Unpadded as_it_is{value, padded.plane};
  const auto* move = writer != nullptr ? writer->as<op::Move>() : nullptr;
  if (move == nullptr || move->fill != Fill::zeros ||
      move->output != Shape{padded.channels, padded.plane.height, padded.plane.width} ||
      !move->keeps(0)) {
    return as_it_is;
  }
  for (const int axis : {1, 2}) {
    const op::Move::Axis along = move->axes[axis];
    if (along.source != axis || along.repeat != 1 || along.offset > 0 ||
        move->output[axis] + along.offset < move->input[axis]) {
      return as_it_is;
    }
  }
  return {writer->inputs[0],
          {move->input[1], move->input[2]},
          {-move->axes[1].offset, -move->axes[2].offset}};
}

}  // namespace kinglet::detail
