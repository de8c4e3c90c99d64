#include "src/formats/onnx/call.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "src/base/quoted.hpp"

namespace kinglet::detail::onnx_graph {

const SymbolicValue& Call::value(std::size_t input) const {
  if (!has_input(input)) fail("input {} is missing", input + 1);
  if (const ElementType type = type_of(inputs[input]); bytes_of(type) == 0) {
    fail("input {} must hold numbers, not {}", input + 1, type_name(type));
  }
  return inputs[input];
}

const Tensor& Call::constant(std::size_t input) const {
  if (const auto* constant = std::get_if<Constant>(&value(input))) return **constant;
  fail(
      "input {} ({}) must be a constant, but depends on the graph's inputs; if one of those is a "
      "setting, pass --fix NAME=VALUE",
      input + 1, quoted_name(node.inputs[input]));
}

Integers Call::shape_of(const SymbolicValue& value) const {
  if (const auto* constant = std::get_if<Constant>(&value)) return (*constant)->shape;
  const auto* pending = std::get_if<PendingValue>(&value);
  if (pending == nullptr) throw Blocked{};
  Integers shape = pending->shape;
  if (pending->batch) shape[pending->batch->axis] *= import.batch;
  return shape;
}

PendingValue Call::computed(const SymbolicValue& value) const {
  if (const auto* pending = std::get_if<PendingValue>(&value)) return *pending;
  const Integers shape = shape_of(value);
  if (count_of(shape) == 0) fail("it computes with an empty tensor of shape {}", shape_text(shape));
  reserve(shape);
  const Tensor& tensor = *std::get<Constant>(value);
  return {steps().add_constant(sample_shape(shape), tensor.values), shape, 0, tensor.type};
}

double Call::scalar(std::size_t input) const {
  const Tensor& tensor = constant(input);
  if (tensor.values.size() != 1) {
    fail("input {} must be one number, but has the shape {}", input + 1, shape_text(tensor.shape));
  }
  return literal(tensor.values[0]);
}

std::int64_t Call::integer(std::string_view attribute, std::int64_t otherwise) const {
  return find<std::int64_t>(attribute).value_or(otherwise);
}

double Call::real(std::string_view attribute, double otherwise) const {
  return literal(find<double>(attribute).value_or(otherwise));
}

std::string_view Call::choice(std::string_view attribute,
                              std::initializer_list<std::string_view> choices) const {
  const std::optional given = find<std::string>(attribute);
  if (!given) return *choices.begin();
  if (const auto* found = std::ranges::find(choices, *given); found != choices.end()) return *found;
  fail("attribute {} is {}, and must be one of {}", attribute, quoted_name(*given),
       fmt::join(choices.begin(), choices.end(), ", "));
}

void Call::require(std::string_view attribute, std::int64_t value, std::int64_t otherwise) const {
  const std::int64_t given = integer(attribute, otherwise);
  if (given != value) fail("attribute {} is {}, and only {} is supported", attribute, given, value);
}

std::optional<Integers> Call::list(std::string_view attribute, std::size_t input) const {
  std::optional<Integers> given = find<Integers>(attribute);
  if (given && has_input(input)) fail("attribute {} is given as an input too", attribute);
  if (has_input(input)) given = integers_in(constant(input));
  if (given && std::ssize(*given) / 2 > import.limits.rank) {
    fail("attribute {} has {} values, too many for any tensor", attribute, given->size());
  }
  return given;
}

std::size_t Call::axis(std::int64_t otherwise) const {
  return axis_among(shape(0).size(), integer("axis", otherwise), "axis");
}

double Call::literal(double value) const {
  if (steps().is_double() || !std::isfinite(value)) return value;
  const auto single = static_cast<float>(value);
  const double shortest = std::strtod(fmt::format("{}", single).c_str(), nullptr);
  return static_cast<float>(shortest) == single ? shortest : value;
}

void Call::keep_samples_apart(const PendingValue& x, std::size_t first, std::size_t last) {
  if (!x.batch || x.batch->is_guess || x.batch->axis < first || x.batch->axis > last) return;
  fail(
      "it computes along the axis of the batch, and samples cannot be mixed; to take a whole input "
      "as one sample, pass --shape NAME=SIZES");
}

void Call::lose_batch(std::optional<BatchPlace>& batch) const {
  if (import.batch > 1) fail("it does not treat the samples of a batch alike");
  batch.reset();
}

void Call::reserve(const Integers& shape) const {
  if (std::ssize(shape) > import.limits.rank) {
    fail("its result has {} dimensions, and the limit (--rank) is {}", shape.size(),
         std::int64_t{import.limits.rank});
  }
  Integers covered = shape;  // even an empty tensor takes loops over its other axes
  std::ranges::replace(covered, 0, 1);
  steps().reserve(count_of(covered));
}

Constant make_constant(Tensor tensor) { return std::make_shared<const Tensor>(std::move(tensor)); }

Constant make_number(double value, ElementType type) { return make_constant({type, {}, {value}}); }

Constant make_list(const Integers& values) {
  Tensor list{ElementType::int64, {std::ssize(values)}, {}};
  for (const std::int64_t value : values) list.values.push_back(static_cast<double>(value));
  return make_constant(std::move(list));
}

ElementType type_of(const SymbolicValue& value) {
  if (const auto* constant = std::get_if<Constant>(&value)) return (*constant)->type;
  if (const auto* pending = std::get_if<PendingValue>(&value)) return pending->type;
  throw Blocked{};
}

Integers integers_in(const Tensor& tensor) {
  if (!is_integer(tensor.type)) fail("it needs integers, and is given {}", type_name(tensor.type));
  Integers integers;
  for (const double value : tensor.values) {
    if (std::isnan(value)) fail("it needs integers, and is given NaN");
    integers.push_back(static_cast<std::int64_t>(std::clamp(value, -0x1p61, 0x1p61)));
  }
  return integers;
}

std::int64_t clamped_index(std::int64_t index, std::int64_t size, std::int64_t low,
                           std::int64_t high) {
  return std::max(low, std::min(index < 0 ? index + size : index, high));
}

std::size_t axis_among(std::size_t rank, std::int64_t axis, std::string_view attribute) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail("attribute {} names axis {}, but there are only {}", attribute, axis, rank);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Axes axes_among(std::size_t rank, const Integers& axes, std::string_view attribute) {
  Axes result;
  for (const std::int64_t given : axes) {
    const std::size_t axis = axis_among(rank, given, attribute);
    if (std::ranges::count(result, axis) != 0)
      fail("attribute {} repeats axis {}", attribute, axis);
    result.push_back(axis);
  }
  return result;
}

}  // namespace kinglet::detail::onnx_graph
