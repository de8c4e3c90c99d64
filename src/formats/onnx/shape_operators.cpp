// Operators that keep every value, be it of a constant or of a sample, and change its shape or
// type.

#include <algorithm>
#include <cmath>

#include "src/formats/onnx/call.hpp"
#include "src/formats/onnx/functions.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

bool is_flow(const Call& call) { return call.get_if<Constant>(0) == nullptr; }
bool is_label(const Call& call) { return call.get_if<Label>(0) != nullptr; }

std::size_t batch_axis_of(const Call& call) {
  return is_flow(call) ? call.pending(0).batch_axis : 0;
}

const Integers& input_shape(const Call& call) {
  return is_flow(call) ? call.pending(0).shape : call.movable(0).shape;
}

SymbolicValue reshaped(const Call& call, const Integers& shape, std::size_t batch_axis = 0) {
  if (shape.size() > call.import.most_axes) call.reserve(shape);
  if (is_flow(call))
    return PendingValue{call.pending(0).step, shape, call.pending(0).function,
                        batch_axis < shape.size() ? batch_axis : 0};
  call.reserve(shape);
  return make_constant({call.movable(0).type, shape, call.movable(0).values});
}

SymbolicValue identity(const Call& call) {
  if (!call.has_input(0)) fail("input 1 is missing");
  return call.inputs[0];
}

SymbolicValue reshape(const Call& call) {
  if (is_label(call)) return call.inputs[0];
  const Integers& old = input_shape(call);
  const Tensor& target = call.movable(1);
  if (target.values.size() > call.import.most_axes) call.reserve(Integers(target.values.size(), 1));
  Integers shape = integers_in(target);
  const auto refuse = [&](std::string_view reason) {
    fail("it cannot turn {} into {}: {}", shape_text(old), shape_text(integers_in(target)), reason);
  };
  // skl2onnx ends a regressor in one long column, in which the samples still follow one another.
  if (is_flow(call) && call.is_last && shape == Integers{-1, 1} && batch_axis_of(call) == 0)
    return call.inputs[0];

  const bool zero_copies = call.integer("allowzero", 0) == 0;
  const auto open = std::ranges::find(shape, -1);
  const std::int64_t batch = is_flow(call) ? call.import.batch : 1;
  const std::size_t at = batch_axis_of(call);
  const char* const moves_batch =
      at == 0 ? "the first axis must stay that of the batch" : "the batch must keep its axis";
  if (batch != 1) {
    // A fixed shape that fits one sample can only ever have run on one.
    const bool names_batch =
        at < shape.size() && (shape[at] == -1 || (shape[at] == 0 && zero_copies) ||
                              (batch == open_size ? target.values[at] == any_batch ||
                                                        (shape[at] == 1 && open == shape.end())
                                                  : shape[at] == batch));
    if (!names_batch) refuse(moves_batch);
    if (shape[at] != -1) shape[at] = 1;
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && zero_copies && axis < old.size()) shape[axis] = old[axis];
  }
  if (open != shape.end()) *open = 1;
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
    refuse("a size is negative, or is that of the batch");
  }
  if (open != shape.end() && count_of(shape) != 0) *open = count_of(old) / count_of(shape);
  if (count_of(shape) != count_of(old)) refuse("the counts of values differ");
  const auto before_batch = [&](const Integers& sizes) {
    return count_of(std::span(sizes).first(at));
  };
  if (batch != 1 && (shape[at] != 1 || before_batch(shape) != before_batch(old)))
    refuse(moves_batch);
  return reshaped(call, shape, at);
}

SymbolicValue flatten(const Call& call) {
  if (is_label(call)) return call.inputs[0];
  const std::span old(input_shape(call));
  const std::int64_t given = call.integer("axis", 1);
  const std::size_t axis =
      given == std::ssize(old) ? old.size() : axis_among(old.size(), given, "axis");
  const Integers shape{count_of(old.first(axis)), count_of(old.subspan(axis))};
  if (is_flow(call) && (axis == 0 || shape[0] != 1)) call.keep_batch(0, "axis");
  return reshaped(call, shape);
}

SymbolicValue squeeze(const Call& call) {
  if (is_label(call)) return call.inputs[0];
  const Integers& old = input_shape(call);
  const std::optional given = call.list("axes", 1);
  const Axes axes = axes_among(old.size(), given.value_or(Integers()), "axes");
  const bool has_batch = is_flow(call) && call.import.batch != 1;
  Integers shape;
  std::size_t batch_axis = 0;
  for (std::size_t axis = 0; axis < old.size(); ++axis) {
    const bool is_batch = axis == batch_axis_of(call);
    const bool goes =
        given ? std::ranges::count(axes, axis) != 0 : old[axis] == 1 && !(is_batch && has_batch);
    if (goes && has_batch && is_batch) call.keep_batch(0, "axes");
    if (is_batch && !goes) batch_axis = shape.size();
    if (goes && old[axis] != 1) fail("attribute axes names axis {}, of size {}", axis, old[axis]);
    if (!goes) shape.push_back(old[axis]);
  }
  return reshaped(call, shape, batch_axis);
}

SymbolicValue unsqueeze(const Call& call) {
  if (is_label(call)) return call.inputs[0];
  Integers shape = input_shape(call);
  const std::optional given = call.list("axes", 1);
  if (!given) fail("attribute axes is missing");
  Axes axes = axes_among(shape.size() + given->size(), *given, "axes");
  std::ranges::sort(axes);
  for (const std::size_t axis : axes) {
    if (is_flow(call)) call.keep_batch(axis, "axes");
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  }
  return reshaped(call, shape);
}

SymbolicValue transpose(const Call& call) {
  const Integers& old = input_shape(call);
  Integers reversed;
  for (std::int64_t axis = std::ssize(old); axis-- > 0;) reversed.push_back(axis);
  const Axes order = axes_among(old.size(), call.find<Integers>("perm").value_or(reversed), "perm");
  if (order.size() != old.size()) fail("attribute perm must name all {} axes", old.size());
  if (is_flow(call)) {
    if (!order.empty() && order[0] != 0 && !call.import.is_recurrent) call.keep_batch(0, "perm");
    return call.steps().transpose(call.pending(0), order);
  }
  const Tensor& tensor = call.movable(0);
  const Integers shape = permuted(old, order);
  call.reserve(shape);
  return make_constant(
      {tensor.type, shape, strided(tensor.values, shape, permuted(strides_of(old), order))});
}

double cast_number(double value, ElementType type) {
  if (value == any_batch || type == ElementType::float64) return value;
  if (type == ElementType::float32) return static_cast<float>(value);
  if (type == ElementType::boolean) return value != 0 ? 1 : 0;
  const double whole = std::trunc(value);
  if (type == ElementType::int64 && std::abs(whole) <= 0x1p63) return whole;
  if (!(std::abs(whole) < 0x1p63) ||
      decode(type, static_cast<std::uint64_t>(static_cast<std::int64_t>(whole)) &
                       (~std::uint64_t{0} >> (64 - 8 * bytes_of(type)))) != whole) {
    fail("attribute to is {}, which cannot hold {}", type_name(type), value);
  }
  return whole;
}

SymbolicValue cast_to(const Call& call, ElementType type) {
  if (is_label(call)) return call.inputs[0];
  if (is_flow(call)) {
    PendingValue pending = call.pending(0);
    ExpressionBuilder& functions = call.steps().functions;
    const bool is_condition = gives_condition(functions.node(pending.function).op);
    if (is_condition && type == ElementType::boolean) return pending;
    if (!is_float_or_double(type)) {
      fail("attribute to is {}, and a network computes in float or double", type_name(type));
    }
    if (is_condition) {
      pending.function = functions.apply(Operator::select, pending.function, functions.constant(1),
                                         functions.constant(0));
    }
    return pending;
  }
  if (!is_float_or_double(type) && !is_integer(type)) {
    fail("attribute to is {}, which is not supported", type_name(type));
  }
  const Tensor& old = type == ElementType::boolean ? call.constant(0) : call.movable(0);
  call.reserve(old.shape);
  Tensor tensor{type, old.shape, old.values};
  for (double& value : tensor.values) value = cast_number(value, type);
  return make_constant(std::move(tensor));
}

SymbolicValue cast(const Call& call) {
  return cast_to(call,
                 static_cast<ElementType>(std::clamp<std::int64_t>(call.integer("to", 0), 0, 999)));
}

SymbolicValue cast_like(const Call& call) {
  if (call.get_if<Constant>(1) != nullptr) return cast_to(call, call.movable(1).type);
  if (gives_condition(call.steps().functions.node(call.pending(1).function).op)) {
    return cast_to(call, ElementType::boolean);
  }
  return cast_to(call, call.steps().is_double() ? ElementType::float64 : ElementType::float32);
}

}  // namespace

std::vector<KnownOperator> shape_operators() {
  // `saturate` and `round_mode` only bear on 8-bit floats.
  return {{"Identity", identity},
          {"Reshape", reshape, 2, {"allowzero"}},
          {"Flatten", flatten, 1, {"axis"}},
          {"Squeeze", squeeze, 2, {"axes"}},
          {"Unsqueeze", unsqueeze, 2, {"axes"}},
          {"Transpose", transpose, 1, {"perm"}},
          {"Cast", cast, 1, {"to", "saturate", "round_mode"}},
          {"CastLike", cast_like, 2, {"saturate", "round_mode"}}};
}

}  // namespace kinglet::detail::onnx_graph
