// Operators that take parts of a tensor, or join some.

#include <algorithm>
#include <span>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

SymbolicValue concat(const Call& call) {
  if (const std::optional both = two_classes(call)) return *both;
  const std::size_t axis = call.axis(call.opset < 4 ? 1 : 0);
  SymbolicValues parts;
  for (std::size_t input = 0; input < call.inputs.size(); ++input)
    parts.push_back(call.value(input));
  return joined(call, std::move(parts), axis);
}

SymbolicValues split(const Call& call) {
  const std::size_t axis = call.axis(0);
  const std::int64_t length = call.shape(0)[axis];
  const std::int64_t count = std::ssize(call.node.outputs);
  Integers sizes = call.has_input(1) ? integers_in(call.constant(1))
                                     : call.find<Integers>("split").value_or(Integers());
  if (sizes.empty()) {
    sizes.assign(std::size_t(count), (length + count - 1) / count);
    sizes.back() = length - (count - 1) * sizes.back();
  }
  SymbolicValues parts;
  std::int64_t first = 0;
  for (const std::int64_t size : sizes) {
    if (size < 0 || size > length - first) break;
    parts.push_back(call.wants(parts.size()) ? sliced(call, call.value(0), axis, first, size)
                                             : SymbolicValue());
    first += size;
  }
  if (first != length || std::ssize(parts) != count) {
    fail("{} parts of the sizes {} do not fit an axis of {}", count, shape_text(sizes), length);
  }
  return parts;
}

SymbolicValue slice(const Call& call) {
  const Integers shape = call.shape(0);
  const Integers starts = call.list("starts", 1).value_or(Integers());
  const Integers ends = call.list("ends", 2).value_or(Integers());
  Integers leading;
  while (leading.size() < starts.size()) leading.push_back(std::ssize(leading));
  const Axes axes = axes_among(shape.size(), call.list("axes", 3).value_or(leading), "axes");
  const Integers steps = call.list("steps", 4).value_or(Integers(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    fail("attributes starts, ends, axes and steps differ in length");
  }
  SymbolicValue result = call.value(0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t size = shape[axes[i]];
    const std::int64_t step = std::clamp(steps[i], -size - 1, size + 1);
    if (step == 0) fail("attribute steps holds 0");
    const std::int64_t last = step > 0 ? size : size - 1;
    const std::int64_t start = clamped_index(starts[i], size, 0, last);
    const std::int64_t span = clamped_index(ends[i], size, step > 0 ? 0 : -1, last) - start;
    const std::int64_t count = (span + step + (step > 0 ? -1 : 1)) / step;
    result = sliced(call, result, axes[i], start, std::clamp<std::int64_t>(count, 0, size), step);
  }
  return result;
}

// True where the position along a new axis of `length` is the index, which may count from the end.
SymbolicValue is_at(const Call& call, const SymbolicValue& indices, std::size_t axis,
                    std::int64_t length) {
  const SymbolicValue x = with_axes(call, indices, {axis});
  const SymbolicValue from_end = call("Add", {x, make_number(static_cast<double>(length))});
  const SymbolicValue index = call("Where", {call("Less", {x, make_number(0)}), from_end, x});
  return call("Equal", {index, positions(call, length, call.shape_of(x).size() - axis - 1)});
}

SymbolicValue sum_where(const Call& call, const SymbolicValue& mask, const SymbolicValue& x,
                        std::size_t axis) {
  return call("ReduceSum",
              {call("Where", {mask, x, make_number(0)}), make_list({std::int64_t(axis)})},
              {{"keepdims", std::int64_t{0}}});
}

// A computed index is compared with every position. One that is outside gives 0.
SymbolicValue look_up(const Call& call, const SymbolicValue& indices, std::size_t axis) {
  const Integers shape = call.shape(0);
  const SymbolicValue mask = is_at(call, indices, 1, shape[axis]);  // [indices][positions]
  const auto* table = call.get_if<Constant>(0);
  if (table != nullptr && shape.size() == 2 && axis == 0 &&
      std::ranges::all_of((*table)->values, is_finite_number)) {
    return call("MatMul", {call("CastLike", {mask, *table}), *table});
  }
  Axes behind;
  while (behind.size() + axis + 1 < shape.size()) behind.push_back(behind.size() + 2);
  return sum_where(call, with_axes(call, mask, behind), with_axes(call, call.value(0), {axis}),
                   axis + 1);
}

std::int64_t checked_index(std::int64_t index, std::int64_t size) {
  if (index < -size || index >= size) fail("index {} is outside an axis of {}", index, size);
  return index < 0 ? index + size : index;
}

SymbolicValue gather(const Call& call) {
  const std::size_t axis = call.axis(0);
  Integers shape = call.shape(0);
  const std::int64_t size = shape[axis];
  const Integers own = call.shape(1);
  shape.insert(shape.erase(shape.begin() + std::ptrdiff_t(axis)), own.begin(), own.end());
  if (call.get_if<Constant>(1) == nullptr) {
    return reshaped(call, look_up(call, reshaped(call, call.value(1), {count_of(own)}), axis),
                    shape);
  }
  call.reserve(own);
  Integers indices = integers_in(call.constant(1));
  for (std::int64_t& index : indices) index = checked_index(index, size);
  if (own.empty()) return picked(call, call.value(0), axis, indices[0]);
  return reshaped(call, selected(call, call.value(0), axis, indices), shape);
}

SymbolicValue gather_elements(const Call& call) {
  const std::size_t axis = call.axis(0);
  const Integers shape = call.shape(0);
  const Integers wanted = call.shape(1);
  if (wanted.size() != shape.size()) fail("its inputs must have one rank");
  SymbolicValue x = call.value(0);
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != axis) x = sliced(call, x, other, 0, std::min(shape[other], wanted[other]));
  }
  return sum_where(call, is_at(call, call.value(1), axis + 1, shape[axis]),
                   with_axes(call, x, {axis}), axis + 1);
}

// The rows that the last axis of the second input names, with those axes of the first taken as one.
struct NamedRows {
  explicit NamedRows(const Call& call) : shape(call.shape(1)) {
    const Integers sizes = call.shape(0);
    if (shape.empty() || shape.back() < 1 || shape.back() > std::ssize(sizes)) {
      fail("indices of shape {} do not fit {}", shape_text(shape), shape_text(sizes));
    }
    const auto axes = static_cast<std::size_t>(shape.back());
    call.reserve(shape);
    for (std::size_t i = 0; const std::int64_t index : integers_in(call.constant(1))) {
      if (i % axes == 0) rows.push_back(0);
      const std::int64_t size = sizes[i++ % axes];
      rows.back() = rows.back() * size + checked_index(index, size);
    }
    count = count_of(std::span(sizes).first(axes));
    width = count_of(std::span(sizes).subspan(axes));
    shape.pop_back();
    shape.insert(shape.end(), sizes.begin() + std::ptrdiff_t(axes), sizes.end());
  }

  Integers shape;  // of those rows together
  Integers rows;
  std::int64_t count = 0;
  std::int64_t width = 0;
};

SymbolicValue gather_rows(const Call& call) {
  call.require("batch_dims", 0, 0);
  const auto [shape, rows, count, width] = NamedRows(call);
  return reshaped(call, selected(call, reshaped(call, call.value(0), {count, width}), 0, rows),
                  shape);
}

// As PyTorch writes an assignment to part of a tensor.
SymbolicValue replace_rows(const Call& call) {
  static_cast<void>(call.choice("reduction", {"none"}));
  const auto [shape, rows, count, width] = NamedRows(call);
  Integers sources = integers_in(*positions(call, count, 0));
  for (std::int64_t next = count; const std::int64_t row : rows) sources[std::size_t(row)] = next++;
  const SymbolicValue both = joined(call,
                                    {reshaped(call, call.value(0), {count, width}),
                                     reshaped(call, call.value(2), {std::ssize(rows), width})},
                                    0);
  return reshaped(call, selected(call, both, 0, sources), call.shape(0));
}

SymbolicValue one_hot(const Call& call) {
  const std::size_t axis = axis_among(call.shape(0).size() + 1, call.integer("axis", -1), "axis");
  const double depth = call.scalar(1);
  if (!(depth >= 1 && depth <= double{largest_size})) fail("its depth is {}", depth);
  if (call.shape(2) != Integers{2}) fail("input 3 must hold two values");
  const SymbolicValue indices =
      call("Cast", {call.value(0)}, {{"to", std::int64_t(ElementType::int64)}});
  return call("Where", {is_at(call, indices, axis, static_cast<std::int64_t>(depth)),
                        picked(call, call.value(2), 0, 1), picked(call, call.value(2), 0, 0)});
}

}  // namespace

std::vector<KnownOperator> index_operators() {
  return {{"Concat", concat, any_count, {"axis"}},
          {"Split", split, 2, {"axis", "split", "num_outputs"}},
          {"Slice", slice, 5, {"starts", "ends", "axes"}},
          {"Gather", gather, 2, {"axis"}},
          {"GatherElements", gather_elements, 2, {"axis"}},
          {"GatherND", gather_rows, 2, {"batch_dims"}},
          {"ScatterND", replace_rows, 3, {"reduction"}},
          {"OneHot", one_hot, 3, {"axis"}}};
}

}  // namespace kinglet::detail::onnx_graph
