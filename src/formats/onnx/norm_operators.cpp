// Operators that become Normalize, LayerNorm and Softmax.

#include <algorithm>
#include <cmath>
#include <span>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

SymbolicValue batch_norm(const Call& call) {
  if (call.integer("training_mode", 0) != 0 || call.node.outputs.size() > 1 ||
      (call.opset < 7 && call.integer("is_test", 0) == 0)) {
    fail("it is in training mode; export the model in evaluation mode");
  }
  call.require("spatial", 1, 1);
  const PendingValue x = call.pending(0);
  if (x.shape.size() < 2) fail("its input has no channels");
  Call::keep_samples_apart(x, 1, 1);
  const auto channel_values = [&](std::size_t input) {
    call.reserve({x.shape[1]});
    return broadcast(call.constant(input), {x.shape[1]});
  };
  Affine affine{Integers(x.shape.size() - 1, 1), channel_values(3), channel_values(1),
                channel_values(2)};
  affine.shape[0] = x.shape[1];
  const double epsilon = call.real("epsilon", 1e-5);
  for (std::size_t channel = 0; const double variance : channel_values(4)) {
    affine.scale[channel++] /= std::sqrt(variance + epsilon);
  }
  return call.steps().normalize(x, affine);
}

SymbolicValue scaler(const Call& call) {
  PendingValue x = call.pending(0);
  if (x.shape.empty() || x.shape.size() > 2) fail("its input must be flat");
  x.type = ElementType::float32;
  const Integers features{x.shape.back()};
  const auto values_of = [&](std::string_view attribute, double otherwise) {
    const Numbers values = call.find<Numbers>(attribute).value_or(Numbers{otherwise});
    if (values.size() != 1 && std::ssize(values) != features[0]) {
      fail("attribute {} has {} values for {} features", attribute, values.size(), features[0]);
    }
    call.reserve(features);
    return broadcast({.shape = {std::ssize(values)}, .values = values}, features);
  };
  return call.steps().normalize(
      x, {features, values_of("offset", 0), values_of("scale", 1), values_of("shift", 0)});
}

// Over each run of `size` values. `values` are a weight and a bias for each place, or none.
PendingValue standardized(const Call& call, const PendingValue& x, std::int64_t size,
                          Numbers values = {}) {
  const LayerNormSpec spec{call.real("epsilon", 1e-5), true, !values.empty(), !values.empty()};
  const std::size_t rows = call.steps().view(x, sample_shape({1, x.size() / size, size}));
  return x.after(call.steps().add(rows, spec, std::move(values)));
}

// Times the second input and plus the third, which go with the axis that has `behind` after it.
SymbolicValue scaled_and_shifted(const Call& call, SymbolicValue x, std::size_t behind = 0) {
  for (const std::size_t input : {1U, 2U}) {
    if (input == 2 && !call.has_input(input)) continue;
    const auto* constant = call.get_if<Constant>(input);
    const auto is_neutral = [&](double value) { return value == (input == 1 ? 1 : 0); };
    if (constant != nullptr && std::ranges::all_of((*constant)->values, is_neutral)) continue;
    Integers shape = call.shape(input);
    shape.resize(shape.size() + behind, 1);
    x = call(input == 1 ? "Mul" : "Add", {x, reshaped(call, call.value(input), shape)});
  }
  return x;
}

SymbolicValue group_norm(const Call& call) {
  const PendingValue x = call.pending(0);
  if (x.shape.size() < 2) fail("its input has no channels");
  Call::keep_samples_apart(x, 1, x.shape.size());
  const std::int64_t groups = call.integer("num_groups", x.shape[1]);
  if (groups < 1 || x.shape[1] % groups != 0) {
    fail("{} groups do not divide {} channels", groups, x.shape[1]);
  }
  const PendingValue plain = standardized(call, x, x.size() / x.shape[0] / groups);
  if (count_of(call.shape(1)) == x.shape[1])
    return scaled_and_shifted(call, plain, x.shape.size() - 2);
  // Before opset 21 there is a scale for each group.
  const Integers shape = call.shape(0);
  const SymbolicValue grouped =
      reshaped(call, plain, {shape[0], groups, x.size() / x.shape[0] / groups});
  return reshaped(call, scaled_and_shifted(call, grouped, 1), shape);
}

Constant axes_from(const Call& call, std::size_t first) {
  Integers axes;
  for (std::size_t axis = first; axis < call.shape(0).size(); ++axis)
    axes.push_back(std::int64_t(axis));
  return make_list(axes);
}

// 1 / sqrt(epsilon + the mean of the squares from that axis on)
SymbolicValue inverse_root_mean(const Call& call, const SymbolicValue& x, std::size_t axis) {
  const SymbolicValue mean = call("ReduceMean", {call("Mul", {x, x}), axes_from(call, axis)});
  const Constant epsilon = make_number(call.real("epsilon", 1e-5));
  return call("Reciprocal", {call("Sqrt", {call("Add", {mean, epsilon})})});
}

SymbolicValue layer_norm_result(const Call& call, std::size_t axis) {
  const PendingValue x = call.pending(0);
  Call::keep_samples_apart(x, axis, x.shape.size());
  const Integers row(x.shape.begin() + static_cast<std::ptrdiff_t>(axis), x.shape.end());
  const bool is_whole = count_of(row) == x.size();
  const auto can_store = [&](std::size_t input) {
    return call.get_if<Constant>(input) != nullptr &&
           broadcasts_to(call.shape(input), is_whole ? x.shape : row);
  };
  if (!can_store(1) || (call.has_input(2) && !can_store(2))) {
    return scaled_and_shifted(call, standardized(call, x, count_of(row)));
  }
  const Tensor* bias = call.has_input(2) ? &call.constant(2) : nullptr;
  if (is_whole) {
    return add_layer_norm(call.steps(), x, call.real("epsilon", 1e-5), &call.constant(1), bias);
  }
  call.reserve({2, count_of(row)});
  Numbers values = broadcast(call.constant(1), row);
  const Numbers biases = broadcast(bias != nullptr ? *bias : *make_number(0), row);
  values.insert(values.end(), biases.begin(), biases.end());
  return standardized(call, x, count_of(row), std::move(values));
}

SymbolicValues layer_norm(const Call& call) {
  const std::size_t axis = call.axis(-1);
  const SymbolicValue result = layer_norm_result(call, axis);
  if (!call.wants(1) && !call.wants(2)) return {result};
  const SymbolicValue mean = call("ReduceMean", {call.value(0), axes_from(call, axis)});
  return {result, mean, inverse_root_mean(call, call("Sub", {call.value(0), mean}), axis)};
}

SymbolicValue rms_norm(const Call& call) {
  const SymbolicValue& x = call.value(0);
  return scaled_and_shifted(call, call("Mul", {x, inverse_root_mean(call, x, call.axis(-1))}));
}

SymbolicValue softmax(const Call& call) {
  const PendingValue x = call.pending(0);
  const bool is_old = call.opset < 13;  // when it ran over all axes from `axis` on
  const std::size_t axis = call.axis(is_old ? 1 : -1);
  Call::keep_samples_apart(x, axis, is_old ? x.shape.size() : axis);
  PendingValue rows = x;
  if (is_old) {
    rows.shape[axis] = count_of(std::span(x.shape).subspan(axis));
    rows.shape.resize(axis + 1);
  }
  Steps& steps = call.steps();
  const auto add_layer = [&](const PendingValue& moved, std::size_t front) {
    const std::size_t input = steps.view(moved, steps.with_channels(moved, moved.shape[front]));
    return moved.after(steps.add(input, SoftmaxSpec{call.node.type == "LogSoftmax"}));
  };
  return x.after(steps.along(rows, axis, add_layer).step);
}

}  // namespace

std::vector<KnownOperator> norm_operators() {
  return {{"BatchNormalization",
           batch_norm,
           5,
           {"epsilon", "momentum", "training_mode", "is_test", "spatial"}},
          {"Scaler", scaler, 1, {"offset", "scale"}, "ai.onnx.ml"},
          {"InstanceNormalization", group_norm, 3, {"epsilon"}},
          {"GroupNormalization", group_norm, 3, {"epsilon", "num_groups", "stash_type"}},
          {"LayerNormalization", layer_norm, 3, {"axis", "epsilon", "stash_type"}},
          {"RMSNormalization", rms_norm, 2, {"axis", "epsilon", "stash_type"}},
          {"Softmax", softmax, 1, {"axis"}},
          {"LogSoftmax", softmax, 1, {"axis"}}};
}

}  // namespace kinglet::detail::onnx_graph
