#include "src/formats/onnx/moves.hpp"

#include <algorithm>
#include <span>

#include "src/formats/onnx/axis_steps.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

const Tensor* constant_in(const SymbolicValue& value) {
  const auto* constant = std::get_if<Constant>(&value);
  return constant != nullptr ? constant->get() : nullptr;
}

std::optional<std::size_t> batch_axis_of(const SymbolicValue& value) {
  const auto* pending = std::get_if<PendingValue>(&value);
  if (pending == nullptr || !pending->batch) return std::nullopt;
  return pending->batch->axis;
}

// Where a batch can lie in `shape` that has `before` rows before it.
std::vector<BatchPlace> batch_places(const Integers& shape, std::int64_t before,
                                     std::int64_t samples) {
  std::vector<BatchPlace> places;
  std::int64_t rows = 1;
  for (std::size_t axis = 0; axis < shape.size() && before % rows == 0; rows *= shape[axis++]) {
    if (rows * shape[axis] % (before * samples) != 0 || (samples == 1 && shape[axis] > 1)) continue;
    places.push_back({axis, before / rows});
  }
  return places;
}

// Appends positions from `index` on along `axis`, within block `outer` of the axes before it.
void append_slices(Numbers& values, const Tensor& tensor, std::size_t axis, std::int64_t outer,
                   std::int64_t index, std::int64_t count) {
  const std::int64_t inner = count_of(std::span(tensor.shape).subspan(axis + 1));
  const auto first = tensor.values.begin() + (outer * tensor.shape[axis] + index) * inner;
  values.insert(values.end(), first, first + count * inner);
}

SymbolicValue joined_constants(const Call& call, const SymbolicValues& parts, std::size_t axis,
                               const Integers& shape) {
  call.reserve(shape);
  Numbers values;
  for (std::int64_t outer = 0; outer < count_of(std::span(shape).first(axis)); ++outer) {
    for (const SymbolicValue& part : parts) {
      append_slices(values, *constant_in(part), axis, outer, 0, constant_in(part)->shape[axis]);
    }
  }
  return make_constant({type_of(parts[0]), shape, std::move(values)});
}

// Whether a constant or a value without a batch fits each sample of `lead`, if need be once cut.
bool fits_each_sample(const Call& call, SymbolicValue& value, const PendingValue& lead,
                      BatchPlace place) {
  const Integers shape = call.shape_of(value);
  if (place.axis + shape.size() < lead.shape.size()) return true;
  const std::size_t axis = place.axis + shape.size() - lead.shape.size();
  const std::int64_t rows = lead.shape[place.axis];
  if (shape[axis] == 1) return true;
  if (constant_in(value) == nullptr || place.outer != 1 ||
      shape[axis] != rows * call.import.batch) {
    return false;
  }
  const SymbolicValue first = sliced(call, value, axis, 0, rows);
  for (std::int64_t row = rows; row < shape[axis]; row += rows) {
    const SymbolicValue next = sliced(call, value, axis, row, rows);
    if (constant_in(next)->values != constant_in(first)->values) return false;
  }
  value = first;
  return true;
}

}  // namespace

SymbolicValue reshaped(const Call& call, const SymbolicValue& x, const Integers& shape,
                       std::optional<std::size_t> batch_axis) {
  const Integers old = call.shape_of(x);
  if (shape == old && !batch_axis_of(x)) return x;
  if (count_of(shape) != count_of(old)) {
    fail("it cannot turn {} into {}: the counts of values differ", shape_text(old),
         shape_text(shape));
  }
  const Tensor* tensor = constant_in(x);
  if (tensor != nullptr || std::ssize(shape) > call.import.limits.rank) call.reserve(shape);
  if (tensor != nullptr) return make_constant({tensor->type, shape, tensor->values});
  PendingValue result = std::get<PendingValue>(x);
  result.shape = shape;
  if (!result.batch) return result;
  const auto [axis, outer, is_guess] = *result.batch;
  const std::vector places =
      batch_places(shape, count_of(std::span(old).first(axis)) * outer, call.import.batch);
  if (places.empty()) {
    call.lose_batch(result.batch);
    return result;
  }
  const auto named = std::ranges::find(places, batch_axis.value_or(axis), &BatchPlace::axis);
  BatchPlace place = named != places.end() ? *named : places[0];
  place.is_guess = is_guess || (places.size() > 1 && !batch_axis);
  result.shape[place.axis] /= call.import.batch;
  result.batch = place;
  return result;
}

SymbolicValue with_axes(const Call& call, const SymbolicValue& x, const Axes& axes) {
  Integers shape = call.shape_of(x);
  std::optional batch_axis = batch_axis_of(x);
  for (const std::size_t axis : axes) {
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    if (batch_axis && axis <= *batch_axis) ++*batch_axis;
  }
  return reshaped(call, x, shape, batch_axis);
}

SymbolicValue without_axes(const Call& call, const SymbolicValue& x, const Axes& axes) {
  Integers shape;
  std::optional<std::size_t> batch_axis;
  for (std::size_t axis = 0; const std::int64_t size : call.shape_of(x)) {
    const bool stays = std::ranges::count(axes, axis) == 0;
    if (stays && axis == batch_axis_of(x)) batch_axis = shape.size();
    if (stays) shape.push_back(size);
    if (!stays && size != 1) fail("attribute axes names axis {}, of size {}", axis, size);
    ++axis;
  }
  SymbolicValue source = x;
  if (batch_axis_of(x) && !batch_axis) call.lose_batch(std::get<PendingValue>(source).batch);
  return reshaped(call, source, shape, batch_axis);
}

SymbolicValue widened(const Call& call, const SymbolicValue& x, std::size_t rank) {
  Axes axes;
  for (std::size_t own = call.shape_of(x).size(); own < rank; ++own) axes.push_back(axes.size());
  return with_axes(call, x, axes);
}

SymbolicValue transposed(const Call& call, const SymbolicValue& x, const Axes& order) {
  const Tensor* tensor = constant_in(x);
  if (tensor == nullptr) return call.steps().transpose(std::get<PendingValue>(x), order);
  const Integers shape = permuted(tensor->shape, order);
  call.reserve(shape);
  const Integers strides = permuted(strides_of(tensor->shape), order);
  return make_constant({tensor->type, shape, strided(tensor->values, shape, strides)});
}

SymbolicValue selected(const Call& call, const SymbolicValue& x, std::size_t axis,
                       const Integers& indices) {
  Integers shape = call.shape_of(x);
  bool is_all = std::ssize(indices) == shape[axis];
  for (std::int64_t place = 0; const std::int64_t index : indices) is_all &= index == place++;
  if (is_all) return x;
  shape[axis] = std::ssize(indices);
  const Tensor* tensor = constant_in(x);
  if (tensor == nullptr && !indices.empty()) {
    PendingValue source = std::get<PendingValue>(x);
    if (batch_axis_of(x) == axis) call.lose_batch(source.batch);
    return select_along(call.steps(), source, axis, indices);
  }
  call.reserve(shape);
  Numbers values;
  for (std::int64_t outer = 0; outer < count_of(std::span(shape).first(axis)); ++outer) {
    for (const std::int64_t index : indices) append_slices(values, *tensor, axis, outer, index, 1);
  }
  return make_constant({type_of(x), shape, std::move(values)});
}

SymbolicValue sliced(const Call& call, const SymbolicValue& x, std::size_t axis, std::int64_t first,
                     std::int64_t count, std::int64_t distance) {
  if (distance == 1 && count == call.shape_of(x)[axis]) return x;
  call.reserve({count});
  Integers indices;
  for (std::int64_t i = 0; i < count; ++i) indices.push_back(first + i * distance);
  return selected(call, x, axis, indices);
}

SymbolicValue picked(const Call& call, const SymbolicValue& x, std::size_t axis,
                     std::int64_t index) {
  return without_axes(call, selected(call, x, axis, {index}), {axis});
}

SymbolicValue joined(const Call& call, SymbolicValues parts, std::size_t axis) {
  Integers shape = call.shape_of(parts[0]);
  shape[axis] = 0;
  for (const SymbolicValue& part : parts) {
    Integers others = call.shape_of(part);
    const std::int64_t length = axis < others.size() ? std::exchange(others[axis], shape[axis]) : 0;
    if (others != shape) {
      fail("it cannot join the shapes {} and {} along axis {}", shape_text(call.shape_of(parts[0])),
           shape_text(call.shape_of(part)), axis);
    }
    shape[axis] += length;
    count_of(shape);
  }
  if (count_of(shape) == 0) return make_constant({type_of(parts[0]), shape, {}});
  std::erase_if(parts, [&](const SymbolicValue& part) { return call.shape_of(part)[axis] == 0; });
  if (parts.size() == 1) return parts[0];
  if (std::ranges::all_of(parts, constant_in)) return joined_constants(call, parts, axis, shape);
  std::optional batch = align_batch(call, parts);
  if (batch && batch->axis == axis) call.lose_batch(batch);
  std::vector<PendingValue> operands;
  for (const SymbolicValue& part : parts) operands.emplace_back(call.computed(part)).batch = batch;
  return concat_along(call.steps(), std::move(operands), axis);
}

SymbolicValue stacked(const Call& call, SymbolicValues parts, std::size_t axis) {
  for (SymbolicValue& part : parts) part = with_axes(call, part, {axis});
  return joined(call, std::move(parts), axis);
}

SymbolicValue expanded(const Call& call, SymbolicValue x, const Integers& shape) {
  const Integers result = common_shape(call.shape_of(x), shape);
  if (const Tensor* tensor = constant_in(x)) {
    call.reserve(result);
    return make_constant({tensor->type, result, broadcast(*tensor, result)});
  }
  x = widened(call, x, result.size());
  for (std::size_t axis = result.size(); axis-- > 0;) {
    if (call.shape_of(x)[axis] != result[axis]) x = sliced(call, x, axis, 0, result[axis], 0);
  }
  return x;
}

Constant positions(const Call& call, std::int64_t length, std::size_t behind) {
  Tensor tensor{ElementType::int64, Integers(1 + behind, 1), {}};
  tensor.shape[0] = length;
  call.reserve(tensor.shape);
  for (std::int64_t i = 0; i < length; ++i) tensor.values.push_back(static_cast<double>(i));
  return make_constant(std::move(tensor));
}

std::optional<BatchPlace> align_batch(const Call& call, SymbolicValues& values) {
  const auto found = std::ranges::find_if(
      values, [](const SymbolicValue& value) { return batch_axis_of(value).has_value(); });
  if (found == values.end()) return std::nullopt;
  const PendingValue lead = std::get<PendingValue>(*found);
  const BatchPlace place = lead.batch.value_or(BatchPlace{});
  std::optional batch = lead.batch;
  for (SymbolicValue& value : values) {
    if (value.index() == 0) continue;
    const auto* other = std::get_if<PendingValue>(&value);
    const bool fits = batch_axis_of(value) ? other->batch == place &&
                                                 other->shape[place.axis] == lead.shape[place.axis]
                                           : fits_each_sample(call, value, lead, place);
    if (!fits) call.lose_batch(batch);
  }
  return batch;
}

}  // namespace kinglet::detail::onnx_graph
