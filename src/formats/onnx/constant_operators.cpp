// Operators that make constants, or take nothing else: weights and shape arithmetic.

#include <algorithm>
#include <cmath>

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

Numbers numbers_of(const Integers& integers) {
  Numbers numbers;
  for (const std::int64_t integer : integers) numbers.push_back(static_cast<double>(integer));
  return numbers;
}

Constant list_of(ElementType type, const Numbers& values) {
  return make_constant({type, {std::ssize(values)}, values});
}

SymbolicValue constant(const Call& call) {
  if (const auto tensor = call.find<Constant>("value")) return fetched(*tensor);
  if (const auto real = call.find<double>("value_float")) {
    return make_constant({ElementType::float32, {}, {*real}});
  }
  if (const auto integer = call.find<std::int64_t>("value_int")) {
    return make_constant({ElementType::int64, {}, numbers_of({*integer})});
  }
  if (const auto reals = call.find<Numbers>("value_floats"))
    return list_of(ElementType::float32, *reals);
  if (const auto integers = call.find<Integers>("value_ints")) {
    return list_of(ElementType::int64, numbers_of(*integers));
  }
  fail("attribute value is missing");
}

// An index that counts from the end if negative, kept from `low` to `high`.
std::int64_t clamped(std::int64_t index, std::int64_t size, std::int64_t low, std::int64_t high) {
  return std::max(low, std::min(index < 0 ? index + size : index, high));
}

SymbolicValue shape(const Call& call) {
  const auto* tensor = call.get_if<Constant>(0);
  Numbers sizes = numbers_of(tensor != nullptr ? (*tensor)->shape : call.pending(0).shape);
  const std::int64_t batch = call.import.batch;
  if (tensor == nullptr && batch != 1) {
    sizes[call.pending(0).batch_axis] = batch == open_size ? any_batch : static_cast<double>(batch);
  }
  const std::int64_t rank = std::ssize(sizes);
  const std::int64_t start = clamped(call.integer("start", 0), rank, 0, rank);
  const std::int64_t end = clamped(call.integer("end", rank), rank, start, rank);
  return list_of(ElementType::int64, Numbers(sizes.begin() + start, sizes.begin() + end));
}

SymbolicValue expanded(const Call& call, const Tensor& tensor, std::size_t input) {
  // An initial state is the same for each sample, so one stands for all.
  Tensor sizes = call.import.is_recurrent ? call.movable(input) : call.constant(input);
  call.reserve(sizes.shape);
  std::ranges::replace(sizes.values, any_batch, 1.0);
  const Integers shape = common_shape(tensor.shape, integers_in(sizes));
  call.reserve(shape);
  return make_constant({tensor.type, shape, broadcast(tensor, shape)});
}

SymbolicValue constant_of_shape(const Call& call) {
  const Constant given =
      fetched(call.find<Constant>("value").value_or(list_of(ElementType::float32, {0})));
  if (given->values.size() != 1) fail("attribute value must be one number");
  return expanded(call, {given->type, {}, given->values}, 0);
}

SymbolicValue expand(const Call& call) { return expanded(call, call.movable(0), 1); }

// Appends slice `index` along `axis`, within block `outer` of the axes before it.
void append_slices(Numbers& values, const Tensor& tensor, std::size_t axis, std::int64_t outer,
                   std::int64_t index, std::int64_t count) {
  const std::int64_t inner = count_of(std::span(tensor.shape).subspan(axis + 1));
  const auto first = tensor.values.begin() + (outer * tensor.shape[axis] + index) * inner;
  values.insert(values.end(), first, first + count * inner);
}

SymbolicValue gather(const Call& call) {
  if (call.get_if<Constant>(0) == nullptr) return pick(call);
  const Tensor& data = call.movable(0);
  const Tensor& indices = call.constant(1);
  const std::size_t axis = axis_among(data.shape.size(), call.integer("axis", 0), "axis");
  Tensor result{data.type, data.shape, {}};
  const auto place = result.shape.erase(result.shape.begin() + static_cast<std::ptrdiff_t>(axis));
  result.shape.insert(place, indices.shape.begin(), indices.shape.end());
  call.reserve(result.shape);
  const Integers chosen = integers_in(indices);
  const std::int64_t size = data.shape[axis];
  for (std::int64_t outer = 0; outer < count_of(std::span(data.shape).first(axis)); ++outer) {
    for (const std::int64_t index : chosen) {
      if (index < -size || index >= size) fail("index {} is outside an axis of {}", index, size);
      append_slices(result.values, data, axis, outer, index < 0 ? index + size : index, 1);
    }
  }
  return make_constant(std::move(result));
}

SymbolicValue concat(const Call& call) {
  if (call.get_if<PendingValue>(0) != nullptr) {
    const std::optional states = call.import.is_recurrent ? join_states(call) : std::nullopt;
    return states ? *states : two_classes(call);
  }
  Tensor result{call.movable(0).type, call.movable(0).shape, {}};
  const std::size_t axis = axis_among(result.shape.size(), call.integer("axis", 0), "axis");
  result.shape[axis] = 0;
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    const Tensor& part = call.movable(input);
    Integers others = part.shape;
    if (axis < others.size()) others[axis] = result.shape[axis];
    if (others != result.shape)
      fail("input {} has the shape {}", input + 1, shape_text(part.shape));
    call.reserve(part.shape);
    result.shape[axis] += part.shape[axis];
  }
  for (std::int64_t outer = 0; outer < count_of(std::span(result.shape).first(axis)); ++outer) {
    for (std::size_t input = 0; input < call.inputs.size(); ++input) {
      const Tensor& part = call.movable(input);
      append_slices(result.values, part, axis, outer, 0, part.shape[axis]);
    }
  }
  return make_constant(std::move(result));
}

SymbolicValue slice(const Call& call) {
  const Tensor& data = call.movable(0);
  const Integers starts = call.list("starts", 1).value_or(Integers());
  const Integers ends = call.list("ends", 2).value_or(Integers());
  Integers leading;
  while (leading.size() < starts.size()) leading.push_back(std::ssize(leading));
  const Axes axes = axes_among(data.shape.size(), call.list("axes", 3).value_or(leading), "axes");
  const Integers steps = call.list("steps", 4).value_or(Integers(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    fail("attributes starts, ends, axes and steps differ in length");
  }
  Integers shape = data.shape;
  Integers strides = strides_of(shape);
  std::int64_t first = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t size = shape[axes[i]];
    const std::int64_t step = std::clamp(steps[i], -size - 1, size + 1);
    if (step == 0) fail("attribute steps holds 0");
    const std::int64_t last = step > 0 ? size : size - 1;
    const std::int64_t start = clamped(starts[i], size, 0, last);
    const std::int64_t span = clamped(ends[i], size, step > 0 ? 0 : -1, last) - start;
    const std::int64_t count = (span + step + (step > 0 ? -1 : 1)) / step;
    shape[axes[i]] = std::clamp<std::int64_t>(count, 0, size);
    first += start * strides[axes[i]];
    strides[axes[i]] *= step;
  }
  call.reserve(shape);
  return make_constant({data.type, shape, strided(data.values, shape, strides, first)});
}

// The result has the sign of the divisor, or with `fmod` that of the dividend.
SymbolicValue modulo(const Call& call) {
  const Integers shape = common_shape(call.constant(0).shape, call.constant(1).shape);
  call.reserve(shape);
  Numbers values = broadcast(call.constant(0), shape);
  const bool is_fmod = call.integer("fmod", 0) != 0;
  for (std::size_t i = 0; const double divisor : broadcast(call.constant(1), shape)) {
    if (divisor == 0) fail("it divides by 0");
    double& value = values[i++];
    value = std::fmod(value, divisor);
    if (!is_fmod && value != 0 && (value < 0) != (divisor < 0)) value += divisor;
  }
  return make_constant({call.constant(0).type, shape, std::move(values)});
}

}  // namespace

std::vector<KnownOperator> constant_operators() {
  return {{"Constant",
           constant,
           0,
           {"value", "value_float", "value_floats", "value_int", "value_ints"}},
          {"Shape", shape, 1, {"start", "end"}},
          {"ConstantOfShape", constant_of_shape, 1, {"value"}},
          {"Expand", expand, 2},
          {"Mod", modulo, 2, {"fmod"}},
          {"Gather", gather, 2, {"axis"}},
          {"Concat", concat, any_count, {"axis"}},
          {"Slice", slice, 5, {"starts", "ends", "axes"}}};
}

}  // namespace kinglet::detail::onnx_graph
