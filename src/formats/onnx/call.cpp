#include "src/formats/onnx/call.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "src/base/quoted.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

[[noreturn]] void fail_input(const Call& call, std::size_t input, std::string_view needed) {
  if (!call.has_input(input)) fail("input {} is missing", input + 1);
  constexpr const char* kinds[] = {"",
                                   "a constant",
                                   "computed from the network's input",
                                   "part of a normalization that is no LayerNorm",
                                   "a classifier's label",
                                   "the final states of several layers"};
  fail("input {} ({}) must be {}, but is {}", input + 1, quoted_name(call.node.inputs[input]),
       needed, kinds[call.inputs[input].index()]);
}

}  // namespace

const PendingValue& Call::pending(std::size_t input) const {
  if (const auto* pending = get_if<PendingValue>(input)) return *pending;
  fail_input(*this, input, "the result of a layer");
}

const Tensor& Call::movable(std::size_t input) const {
  const auto* constant = get_if<Constant>(input);
  if (constant == nullptr) fail_input(*this, input, "a constant");
  if (bytes_of((*constant)->type) == 0) {
    fail("input {} must hold numbers, not {}", input + 1, type_name((*constant)->type));
  }
  return **constant;
}

const Tensor& Call::constant(std::size_t input) const {
  const Tensor& tensor = movable(input);
  // PyTorch looks for a -1 among the sizes that it expands an initial state to.
  const bool is_compared = import.is_recurrent && (node.type == "Equal" || node.type == "Where");
  if (tensor.holds_batch && !is_compared)
    fail("input {} depends on the size of the batch", input + 1);
  return tensor;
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

void Call::require(std::string_view attribute, std::int64_t value, std::int64_t otherwise) const {
  const std::int64_t given = integer(attribute, otherwise);
  if (given != value) fail("attribute {} is {}, and only {} is supported", attribute, given, value);
}

std::optional<Integers> Call::list(std::string_view attribute, std::size_t input) const {
  std::optional<Integers> given = find<Integers>(attribute);
  if (given && has_input(input)) fail("attribute {} is given as an input too", attribute);
  if (has_input(input)) given = integers_in(constant(input));
  if (given && given->size() > 2 * import.most_axes) {
    fail("attribute {} has {} values, too many for any tensor", attribute, given->size());
  }
  return given;
}

double Call::literal(double value) const {
  if (steps().is_double() || !std::isfinite(value)) return value;
  const auto single = static_cast<float>(value);
  const double shortest = std::strtod(fmt::format("{}", single).c_str(), nullptr);
  return static_cast<float>(shortest) == single ? shortest : value;
}

void Call::keep_batch(std::size_t axis, std::string_view attribute) const {
  if (axis == 0 && import.batch != 1) {
    fail("attribute {} takes in the axis of the batch, and samples cannot be mixed", attribute);
  }
}

void Call::reserve(const Integers& shape) const {
  if (shape.size() > import.most_axes) {
    fail("its result has {} dimensions, and the limit (--rank) is {}", shape.size(),
         import.most_axes);
  }
  Integers covered = shape;  // even an empty tensor takes loops over its other axes
  std::ranges::replace(covered, 0, 1);
  steps().reserve(count_of(covered));
}

Constant make_constant(Tensor tensor) {
  tensor.holds_batch = std::ranges::find(tensor.values, any_batch) != tensor.values.end();
  return std::make_shared<const Tensor>(std::move(tensor));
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
