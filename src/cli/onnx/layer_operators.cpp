// Operators that become Dense, Normalize, LayerNorm, Softmax, GlobalAvgPool and Dropout.

#include <algorithm>
#include <cmath>

#include "src/cli/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// Multiplies along the last axis. `values` are [outputs][inputs], and perhaps biases.
Flow add_product(const Call& call, std::int64_t inputs, std::int64_t outputs, Numbers values) {
  const Flow& flow = call.flow(0);
  Steps& steps = call.steps();
  if (flow.shape.empty() || flow.shape.back() != inputs || outputs < 1 || outputs > largest_size) {
    fail("weights for {} inputs and {} outputs do not fit its input of shape {}", inputs, outputs,
         shape_text(flow.shape));
  }
  if (flow.shape.size() == 1 && call.import.batch != 1) fail("it sums over the batch");
  const bool has_bias = std::ssize(values) > inputs * outputs;
  const std::int64_t rows = flow.size() / inputs;
  return steps.along(flow, flow.shape.size() - 1, [&](Flow moved, std::size_t axis) {
    const auto width = static_cast<int>(outputs);
    const std::size_t step =
        rows == 1 ? steps.add(steps.view(moved, sample_shape({1, inputs})),
                              DenseSpec{width, has_bias}, std::move(values))
                  : steps.add(steps.view(moved, sample_shape({1, inputs, rows})),
                              ConvSpec{.channels = width, .has_bias = has_bias}, std::move(values));
    moved.shape[axis] = outputs;
    return Flow{step, moved.shape};
  });
}

Value matrix_product(const Call& call) {
  const Tensor& weights = call.constant(1);
  const std::size_t rank = weights.shape.size();
  if (rank < 1 || rank > 2) fail("its weights have the shape {}", shape_text(weights.shape));
  const std::int64_t inputs = weights.shape[0];
  const std::int64_t outputs = rank == 2 ? weights.shape[1] : 1;
  call.reserve(weights.shape);
  Flow result =
      add_product(call, inputs, outputs, strided(weights.values, {outputs, inputs}, {1, outputs}));
  if (rank == 1) result.shape.pop_back();
  return result;
}

Value gemm(const Call& call) {
  call.require("transA", 0, 0);
  const Tensor& weights = call.constant(1);
  if (weights.shape.size() != 2) fail("its weights have the shape {}", shape_text(weights.shape));
  const bool is_transposed = call.integer("transB", 0) != 0;
  const std::int64_t inputs = weights.shape[is_transposed ? 1 : 0];
  const std::int64_t outputs = weights.shape[is_transposed ? 0 : 1];
  call.reserve(weights.shape);
  Numbers values =
      is_transposed ? weights.values : strided(weights.values, {outputs, inputs}, {1, outputs});
  const double alpha = call.real("alpha", 1);
  const double beta = call.real("beta", 1);
  for (double& weight : values) weight *= alpha;
  if (call.has_input(2) && beta != 0) {
    for (const double bias : broadcast(call.constant(2), {1, outputs}))
      values.push_back(beta * bias);
  }
  return add_product(call, inputs, outputs, std::move(values));
}

Value batch_norm(const Call& call) {
  if (call.import.opset < 7) call.require("is_test", 1, 0);
  call.require("training_mode", 0, 0);
  call.require("spatial", 1, 1);
  if (call.node.outputs.size() > 1)
    fail("it is in training mode; export the model in evaluation mode");
  const Flow& flow = call.flow(0);
  if (flow.shape.size() < 2) fail("its input has no channels");
  const auto channel_values = [&](std::size_t input) {
    call.reserve({flow.shape[1]});
    return broadcast(call.constant(input), {flow.shape[1]});
  };
  Affine affine{Integers(flow.shape.size() - 1, 1), channel_values(3), channel_values(1),
                channel_values(2)};
  affine.shape[0] = flow.shape[1];
  const double epsilon = call.real("epsilon", 1e-5);
  for (std::size_t channel = 0; const double variance : channel_values(4)) {
    affine.scale[channel++] /= std::sqrt(variance + epsilon);
  }
  return call.steps().normalize(flow, affine);
}

Value scaler(const Call& call) {
  if (call.flow(0).shape.empty() || call.flow(0).shape.size() > 2) fail("its input must be flat");
  const Integers features{call.flow(0).shape.back()};
  const auto values_of = [&](std::string_view attribute, double otherwise) {
    const Numbers values = call.find<Numbers>(attribute).value_or(Numbers{otherwise});
    if (values.size() != 1 && std::ssize(values) != features[0]) {
      fail("attribute {} has {} values for {} features", attribute, values.size(), features[0]);
    }
    call.reserve(features);
    return broadcast({.shape = {std::ssize(values)}, .values = values}, features);
  };
  return call.steps().normalize(call.flow(0), {features, values_of("offset", 0),
                                               values_of("scale", 1), values_of("shift", 0)});
}

Value layer_norm(const Call& call) {
  const Flow& flow = call.flow(0);
  const std::size_t axis = axis_among(flow.shape.size(), call.integer("axis", -1), "axis");
  call.keep_batch(axis, "axis");
  if (count_of(std::span(flow.shape).first(axis)) != 1) {
    fail("attribute axis is {} on input of shape {}, but a LayerNorm covers the whole sample", axis,
         shape_text(flow.shape));
  }
  return add_layer_norm(call.steps(), flow, call.real("epsilon", 1e-5), &call.constant(1),
                        call.has_input(2) ? &call.constant(2) : nullptr);
}

Value softmax(const Call& call) {
  Flow flow = call.flow(0);
  const bool is_old = call.import.opset < 13;  // when it ran over all axes from `axis` on
  const std::size_t axis =
      axis_among(flow.shape.size(), call.integer("axis", is_old ? 1 : -1), "axis");
  call.keep_batch(axis, "axis");
  if (is_old) {
    flow.shape[axis] = count_of(std::span(flow.shape).subspan(axis));
    flow.shape.resize(axis + 1);
  }
  Steps& steps = call.steps();
  const Flow result = steps.along(flow, axis, [&](const Flow& moved, std::size_t front) {
    const std::size_t parent = steps.view(moved, steps.with_channels(moved, moved.shape[front]));
    return Flow{steps.add(parent, SoftmaxSpec{call.node.type == "LogSoftmax"}), moved.shape};
  });
  return Flow{result.step, call.flow(0).shape, result.function};
}

// How a reduction splits the axes of its input.
struct Reduction {
  Axes order;  // those that stay, then those that go
  Integers shape;
  std::int64_t terms = 1;
};

Reduction reduction_of(const Call& call, const Integers& input) {
  Axes axes = axes_among(input.size(), call.list("axes", 1).value_or(Integers()), "axes");
  if (axes.empty()) {
    call.require("noop_with_empty_axes", 0, 0);
    const std::size_t first = call.node.type == "GlobalAveragePool" ? 2 : 0;
    for (std::size_t axis = first; axis < input.size(); ++axis) axes.push_back(axis);
  }
  std::ranges::sort(axes);
  Reduction reduction;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const bool goes = std::ranges::count(axes, axis) != 0;
    if (goes && call.get_if<Constant>(0) == nullptr) call.keep_batch(axis, "axes");
    if (goes) reduction.terms *= input[axis];
    if (!goes) reduction.order.push_back(axis);
    if (!goes || call.integer("keepdims", 1) != 0)
      reduction.shape.push_back(goes ? 1 : input[axis]);
  }
  reduction.order.insert(reduction.order.end(), axes.begin(), axes.end());
  return reduction;
}

Value reduce_constant(const Call& call) {
  const Tensor& input = call.constant(0);
  const std::string& type = call.node.type;
  const Reduction reduction = reduction_of(call, input.shape);
  call.reserve(input.shape);
  const Numbers terms = strided(input.values, permuted(input.shape, reduction.order),
                                permuted(strides_of(input.shape), reduction.order));
  Numbers totals(static_cast<std::size_t>(count_of(reduction.shape)), type == "ReduceProd" ? 1 : 0);
  for (std::size_t i = 0; const double term : terms) {
    double& total = totals[i++ / static_cast<std::size_t>(reduction.terms)];
    total = type == "ReduceProd" ? total * term : total + (type == "ReduceL2" ? term * term : term);
  }
  for (double& total : totals) {
    if (type == "ReduceL2") total = std::sqrt(total);
    if (type == "ReduceMean") total /= static_cast<double>(reduction.terms);
    if (is_integer(input.type)) total = std::trunc(total);
  }
  return make_constant({input.type, reduction.shape, std::move(totals)});
}

Value mean(const Call& call) {
  if (call.get_if<Constant>(0) != nullptr && call.node.type == "ReduceMean")
    return reduce_constant(call);
  if (const auto* moment = call.get_if<Moment>(0);
      moment && moment->kind == Moment::Kind::squared) {
    if (reduction_of(call, moment->shape).shape != Integers(moment->shape.size(), 1)) {
      fail("attributes axes and keepdims do not give the variance of a LayerNorm");
    }
    return Moment{Moment::Kind::variance, moment->source, moment->shape};
  }
  const Flow& flow = call.flow(0);
  const Reduction reduction = reduction_of(call, flow.shape);
  Steps& steps = call.steps();
  const Flow moved = steps.transpose(flow, reduction.order);
  const std::int64_t channels = count_of(reduction.shape);
  Shape shape = steps.with_channels(moved, channels);
  if (shape.rank == 1) shape.append(1);
  const std::size_t step = steps.add(steps.view(moved, shape), GlobalAvgPoolSpec{});
  if (channels == 1) {
    const std::size_t source = steps.settle(flow);
    steps[step].mean_of = source;
  }
  return Flow{step, reduction.shape};
}

// It does nothing in prediction, and is kept for further training.
Value dropout(const Call& call) {
  if (call.import.opset < 7) call.require("is_test", 1, 0);
  if (call.has_input(2) && call.scalar(2) != 0) {
    fail("its training_mode is on; export the model in evaluation mode");
  }
  const double ratio = call.has_input(1) ? call.scalar(1) : call.real("ratio", 0.5);
  return Flow{call.steps().add(call.steps().settle(call.flow(0)), DropoutSpec{ratio}),
              call.flow(0).shape};
}

}  // namespace

std::vector<KnownOperator> layer_operators() {
  const std::vector<std::string_view> reducing{"axes", "keepdims", "noop_with_empty_axes"};
  return {{"MatMul", matrix_product, 2},
          {"Gemm", gemm, 3, {"alpha", "beta", "transA", "transB", "broadcast"}},
          {"BatchNormalization",
           batch_norm,
           5,
           {"epsilon", "momentum", "training_mode", "is_test", "spatial"}},
          {"Scaler", scaler, 1, {"offset", "scale"}, "ai.onnx.ml"},
          {"LayerNormalization", layer_norm, 3, {"axis", "epsilon", "stash_type"}},
          {"Softmax", softmax, 1, {"axis"}},
          {"LogSoftmax", softmax, 1, {"axis"}},
          {"GlobalAveragePool", mean},
          {"ReduceMean", mean, 2, reducing},
          {"ReduceSum", reduce_constant, 2, reducing},
          {"ReduceProd", reduce_constant, 2, reducing},
          {"ReduceL2", reduce_constant, 2, reducing},
          {"Dropout", dropout, 3, {"ratio", "seed", "is_test"}}};
}

}  // namespace kinglet::detail::onnx_graph
