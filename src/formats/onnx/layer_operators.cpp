// Operators that become Dense, Normalize, LayerNorm, Softmax and Dropout.

#include <algorithm>
#include <cmath>

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// Multiplies along the last axis. `values` are [outputs][inputs], and perhaps biases.
PendingValue add_product(const Call& call, std::int64_t inputs, std::int64_t outputs,
                         Numbers values) {
  const PendingValue& pending = call.pending(0);
  Steps& steps = call.steps();
  if (pending.shape.empty() || pending.shape.back() != inputs || outputs < 1 ||
      outputs > largest_size) {
    fail("weights for {} inputs and {} outputs do not fit its input of shape {}", inputs, outputs,
         shape_text(pending.shape));
  }
  if (pending.shape.size() == 1 && call.import.batch != 1) fail("it sums over the batch");
  const bool has_bias = std::ssize(values) > inputs * outputs;
  const std::int64_t rows = pending.size() / inputs;
  return steps.along(pending, pending.shape.size() - 1, [&](PendingValue moved, std::size_t axis) {
    const auto width = static_cast<int>(outputs);
    const std::size_t step =
        rows == 1 ? steps.add(steps.view(moved, sample_shape({1, inputs})),
                              DenseSpec{width, has_bias}, std::move(values))
                  : steps.add(steps.view(moved, sample_shape({1, inputs, rows})),
                              ConvSpec{.channels = width, .has_bias = has_bias}, std::move(values));
    moved.shape[axis] = outputs;
    return PendingValue{step, moved.shape};
  });
}

// The weights as [outputs][inputs], with room for the biases that may follow.
Numbers rows_of(const Tensor& weights, bool is_transposed) {
  Numbers values;
  if (weights.values.empty()) return values;
  const auto outputs = static_cast<std::size_t>(weights.shape[is_transposed ? 0 : 1]);
  values.reserve(weights.values.size() + outputs);
  if (is_transposed) {
    values.assign(weights.values.begin(), weights.values.end());
    return values;
  }
  for (std::size_t output = 0; output < outputs; ++output) {
    for (std::size_t i = output; i < weights.values.size(); i += outputs) {
      values.push_back(weights.values[i]);
    }
  }
  return values;
}

// Of vectors and matrices, as where a weight is divided by its spectral norm.
SymbolicValue constant_product(const Call& call) {
  const Tensor& left = call.constant(0);
  const Tensor& right = call.constant(1);
  if (left.shape.empty() || left.shape.size() > 2 || right.shape.empty() ||
      right.shape.size() > 2 || left.shape.back() != right.shape[0]) {
    fail("it cannot multiply constants of the shapes {} and {}", shape_text(left.shape),
         shape_text(right.shape));
  }
  Integers shape(left.shape.begin(), left.shape.end() - 1);
  shape.insert(shape.end(), right.shape.begin() + 1, right.shape.end());
  call.reserve(shape);
  call.reserve({count_of(shape), right.shape[0]});  // the products, which take the time
  const auto terms = static_cast<std::size_t>(right.shape[0]);
  const auto columns = static_cast<std::size_t>(count_of(std::span(right.shape).subspan(1)));
  Numbers values(static_cast<std::size_t>(count_of(shape)));
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t term = 0; term < terms; ++term) {
      values[i] +=
          left.values[i / columns * terms + term] * right.values[term * columns + i % columns];
    }
  }
  return make_constant({left.type, shape, std::move(values)});
}

SymbolicValue matrix_product(const Call& call) {
  if (call.get_if<Constant>(0) != nullptr && call.get_if<Constant>(1) != nullptr) {
    return constant_product(call);
  }
  const Tensor& weights = call.constant(1);
  const std::size_t rank = weights.shape.size();
  if (rank < 1 || rank > 2) fail("its weights have the shape {}", shape_text(weights.shape));
  const std::int64_t inputs = weights.shape[0];
  const std::int64_t outputs = rank == 2 ? weights.shape[1] : 1;
  call.reserve(weights.shape);
  PendingValue result = add_product(call, inputs, outputs, rows_of(weights, rank == 1));
  if (rank == 1) result.shape.pop_back();
  return result;
}

SymbolicValue gemm(const Call& call) {
  call.require("transA", 0, 0);
  const Tensor& weights = call.constant(1);
  if (weights.shape.size() != 2) fail("its weights have the shape {}", shape_text(weights.shape));
  const bool is_transposed = call.integer("transB", 0) != 0;
  const std::int64_t inputs = weights.shape[is_transposed ? 1 : 0];
  const std::int64_t outputs = weights.shape[is_transposed ? 0 : 1];
  call.reserve(weights.shape);
  Numbers values = rows_of(weights, is_transposed);
  const double alpha = call.real("alpha", 1);
  const double beta = call.real("beta", 1);
  for (double& weight : values) weight *= alpha;
  if (call.has_input(2) && beta != 0) {
    call.reserve({outputs});
    for (const double bias : broadcast(call.constant(2), {1, outputs}))
      values.push_back(beta * bias);
  }
  return add_product(call, inputs, outputs, std::move(values));
}

SymbolicValue batch_norm(const Call& call) {
  if (call.import.opset < 7) call.require("is_test", 1, 0);
  call.require("training_mode", 0, 0);
  call.require("spatial", 1, 1);
  if (call.node.outputs.size() > 1)
    fail("it is in training mode; export the model in evaluation mode");
  const PendingValue& pending = call.pending(0);
  if (pending.shape.size() < 2) fail("its input has no channels");
  const auto channel_values = [&](std::size_t input) {
    call.reserve({pending.shape[1]});
    return broadcast(call.constant(input), {pending.shape[1]});
  };
  Affine affine{Integers(pending.shape.size() - 1, 1), channel_values(3), channel_values(1),
                channel_values(2)};
  affine.shape[0] = pending.shape[1];
  const double epsilon = call.real("epsilon", 1e-5);
  for (std::size_t channel = 0; const double variance : channel_values(4)) {
    affine.scale[channel++] /= std::sqrt(variance + epsilon);
  }
  return call.steps().normalize(pending, affine);
}

SymbolicValue scaler(const Call& call) {
  if (call.pending(0).shape.empty() || call.pending(0).shape.size() > 2)
    fail("its input must be flat");
  const Integers features{call.pending(0).shape.back()};
  const auto values_of = [&](std::string_view attribute, double otherwise) {
    const Numbers values = call.find<Numbers>(attribute).value_or(Numbers{otherwise});
    if (values.size() != 1 && std::ssize(values) != features[0]) {
      fail("attribute {} has {} values for {} features", attribute, values.size(), features[0]);
    }
    call.reserve(features);
    return broadcast({.shape = {std::ssize(values)}, .values = values}, features);
  };
  return call.steps().normalize(call.pending(0), {features, values_of("offset", 0),
                                                  values_of("scale", 1), values_of("shift", 0)});
}

SymbolicValue layer_norm(const Call& call) {
  const PendingValue& pending = call.pending(0);
  const std::size_t axis = axis_among(pending.shape.size(), call.integer("axis", -1), "axis");
  call.keep_batch(axis, "axis");
  if (count_of(std::span(pending.shape).first(axis)) != 1) {
    fail("attribute axis is {} on input of shape {}, but a LayerNorm covers the whole sample", axis,
         shape_text(pending.shape));
  }
  return add_layer_norm(call.steps(), pending, call.real("epsilon", 1e-5), &call.constant(1),
                        call.has_input(2) ? &call.constant(2) : nullptr);
}

SymbolicValue softmax(const Call& call) {
  PendingValue pending = call.pending(0);
  const bool is_old = call.import.opset < 13;  // when it ran over all axes from `axis` on
  const std::size_t axis =
      axis_among(pending.shape.size(), call.integer("axis", is_old ? 1 : -1), "axis");
  call.keep_batch(axis, "axis");
  if (is_old) {
    pending.shape[axis] = count_of(std::span(pending.shape).subspan(axis));
    pending.shape.resize(axis + 1);
  }
  Steps& steps = call.steps();
  const PendingValue result =
      steps.along(pending, axis, [&](const PendingValue& moved, std::size_t front) {
        const std::size_t parent =
            steps.view(moved, steps.with_channels(moved, moved.shape[front]));
        return PendingValue{steps.add(parent, SoftmaxSpec{call.node.type == "LogSoftmax"}),
                            moved.shape};
      });
  return PendingValue{result.step, call.pending(0).shape, result.function};
}

// It does nothing in prediction, and is kept for further training.
SymbolicValue dropout(const Call& call) {
  if (call.import.opset < 7) call.require("is_test", 1, 0);
  if (call.has_input(2) && call.scalar(2) != 0) {
    fail("its training_mode is on; export the model in evaluation mode");
  }
  const double ratio = call.has_input(1) ? call.scalar(1) : call.real("ratio", 0.5);
  return PendingValue{call.steps().add(call.steps().settle(call.pending(0)), DropoutSpec{ratio}),
                      call.pending(0).shape};
}

}  // namespace

std::vector<KnownOperator> layer_operators() {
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
          {"Dropout", dropout, 3, {"ratio", "seed", "is_test"}}};
}

}  // namespace kinglet::detail::onnx_graph
