// Operators that keep every value, and change the shape or the order.

#include <algorithm>
#include <span>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

SymbolicValue identity(const Call& call) {
  if (!call.has_input(0)) fail("input 1 is missing");
  return call.inputs[0];
}

SymbolicValue reshape(const Call& call) {
  const Integers old = call.shape(0);
  const std::optional target = call.list("shape", 1);
  if (!target) fail("input 2 is missing");
  Integers shape = *target;
  // skl2onnx ends a regressor in one long column, in which the samples still follow one another.
  if (call.is_last && shape == Integers{-1, 1}) return call.value(0);
  const bool zero_copies = call.integer("allowzero", 0) == 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && zero_copies && axis < old.size()) shape[axis] = old[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = count_of(old) / std::max<std::int64_t>(count_of(shape), 1);
  }
  return reshaped(call, call.value(0), shape);
}

SymbolicValue flatten(const Call& call) {
  const Integers old = call.shape(0);
  const std::size_t axis = call.integer("axis", 1) == std::ssize(old) ? old.size() : call.axis(1);
  return reshaped(call, call.value(0),
                  {count_of(std::span(old).first(axis)), count_of(std::span(old).subspan(axis))});
}

SymbolicValue squeeze(const Call& call) {
  const Integers old = call.shape(0);
  const std::optional given = call.list("axes", 1);
  Axes axes = axes_among(old.size(), given.value_or(Integers()), "axes");
  const auto* pending = call.get_if<PendingValue>(0);
  for (std::size_t axis = 0; !given && axis < old.size(); ++axis) {
    // An open batch is taken as one sample, but the file is meant for more.
    const bool is_batch = pending != nullptr && pending->batch && pending->batch->axis == axis;
    if (old[axis] == 1 && !is_batch) axes.push_back(axis);
  }
  return without_axes(call, call.value(0), axes);
}

SymbolicValue unsqueeze(const Call& call) {
  const std::optional given = call.list("axes", 1);
  if (!given) fail("attribute axes is missing");
  Axes axes = axes_among(call.shape(0).size() + given->size(), *given, "axes");
  std::ranges::sort(axes);
  return with_axes(call, call.value(0), axes);
}

SymbolicValue transpose(const Call& call) {
  const std::size_t rank = call.shape(0).size();
  Integers reversed;
  for (auto axis = static_cast<std::int64_t>(rank); axis-- > 0;) reversed.push_back(axis);
  const Axes order = axes_among(rank, call.find<Integers>("perm").value_or(reversed), "perm");
  if (order.size() != rank) fail("attribute perm must name all {} axes", rank);
  return transposed(call, call.value(0), order);
}

// Between [N][C b b][H][W] and [N][C][H b][W b].
SymbolicValue move_blocks(const Call& call) {
  const bool channels_first = call.choice("mode", {"DCR", "CRD"}) == "CRD";
  const std::int64_t b = call.integer("blocksize", 0);
  const Integers shape = call.shape(0);
  if (shape.size() != 4 || b < 1 || b > largest_size) {
    fail("blocks of {} do not fit its input of shape {}", b, shape_text(shape));
  }
  const auto [n, c, h, w] = std::array{shape[0], shape[1], shape[2], shape[3]};
  const auto moved = [&](const Integers& parts, const Axes& order) {
    return transposed(call, reshaped(call, call.value(0), parts), order);
  };
  if (call.node.type == "SpaceToDepth") {
    const SymbolicValue blocks = moved({n, c, h / b, b, w / b, b}, {0, 3, 5, 1, 2, 4});
    return reshaped(call, blocks, {n, c * b * b, h / b, w / b});
  }
  const SymbolicValue blocks = channels_first
                                   ? moved({n, c / b / b, b, b, h, w}, {0, 1, 4, 2, 5, 3})
                                   : moved({n, b, b, c / b / b, h, w}, {0, 3, 4, 1, 5, 2});
  return reshaped(call, blocks, {n, c / b / b, h * b, w * b});
}

// It does nothing in prediction, and is kept for further training.
SymbolicValue dropout(const Call& call) {
  if (call.opset < 7) call.require("is_test", 1, 0);
  if (call.has_input(2) && call.scalar(2) != 0) {
    fail("its training_mode is on; export the model in evaluation mode");
  }
  const double ratio = call.has_input(1) ? call.scalar(1) : call.real("ratio", 0.5);
  const PendingValue x = call.pending(0);
  return x.after(call.steps().add(call.steps().settle(x), DropoutSpec{ratio}));
}

}  // namespace

std::vector<KnownOperator> shape_operators() {
  return {{"Identity", identity},
          {"Reshape", reshape, 2, {"allowzero", "shape"}},
          {"Flatten", flatten, 1, {"axis"}},
          {"Squeeze", squeeze, 2, {"axes"}},
          {"Unsqueeze", unsqueeze, 2, {"axes"}},
          {"Transpose", transpose, 1, {"perm"}},
          {"DepthToSpace", move_blocks, 1, {"blocksize", "mode"}},
          {"SpaceToDepth", move_blocks, 1, {"blocksize"}},
          {"Dropout", dropout, 3, {"ratio", "seed", "is_test"}}};
}

}  // namespace kinglet::detail::onnx_graph
