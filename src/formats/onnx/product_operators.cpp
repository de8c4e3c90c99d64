// MatMul and Gemm. With constant weights they become a Dense, or on several rows a Conv of size 1.

#include <algorithm>
#include <numeric>
#include <span>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// Multiplies along the last axis. `values` are [outputs][inputs], and perhaps biases.
PendingValue add_product(Steps& steps, const PendingValue& x, std::int64_t inputs,
                         std::int64_t outputs, Numbers values) {
  if (!x.shape.empty()) Call::keep_samples_apart(x, x.shape.size() - 1, x.shape.size());
  if (x.shape.empty() || x.shape.back() != inputs || outputs < 1 || outputs > largest_size) {
    fail("weights for {} inputs and {} outputs do not fit its input of shape {}", inputs, outputs,
         shape_text(x.shape));
  }
  const bool has_bias = std::ssize(values) > inputs * outputs;
  const std::int64_t rows = x.size() / inputs;
  return steps.along(x, x.shape.size() - 1, [&](PendingValue moved, std::size_t axis) {
    const auto width = static_cast<int>(outputs);
    const std::size_t step =
        rows == 1 ? steps.add(steps.view(moved, sample_shape({1, inputs})),
                              DenseSpec{width, has_bias}, std::move(values))
                  : steps.add(steps.view(moved, sample_shape({1, inputs, rows})),
                              ConvSpec{.channels = width, .has_bias = has_bias}, std::move(values));
    moved.shape[axis] = outputs;
    return moved.after(step);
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

// With a vector or a matrix, as where a weight is divided by its spectral norm.
SymbolicValue constant_product(const Call& call) {
  const Tensor& left = call.constant(0);
  const Tensor& right = call.constant(1);
  if (left.shape.back() != right.shape[0]) {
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

SymbolicValue with_last_axes_swapped(const Call& call, const SymbolicValue& x) {
  Axes order(call.shape_of(x).size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::swap(order.back(), order[order.size() - 2]);
  return transposed(call, x, order);
}

// Of stacks of matrices, as in attention: all products, and then their sums.
SymbolicValue general_product(const Call& call, const SymbolicValue& left,
                              const SymbolicValue& right) {
  const Integers first = call.shape_of(left);
  const Integers second = call.shape_of(right);
  if (first.back() != second[second.size() - 2]) {
    fail("it cannot multiply the shapes {} and {}", shape_text(first), shape_text(second));
  }
  const SymbolicValue terms = call(
      "Mul", {with_axes(call, left, {first.size()}), with_axes(call, right, {second.size() - 2})});
  return call("ReduceSum", {terms, make_list({-2})}, {{"keepdims", std::int64_t{0}}});
}

SymbolicValue matrix_product(const Call& call) {
  const std::size_t left_rank = call.shape(0).size();
  const Integers right = call.shape(1);
  if (left_rank == 0 || right.empty()) fail("it cannot multiply a scalar");
  const bool is_left_constant = call.get_if<Constant>(0) != nullptr;
  if (call.get_if<Constant>(1) != nullptr && right.size() <= 2) {
    if (is_left_constant) return constant_product(call);
    call.reserve(right);
    const PendingValue y =
        add_product(call.steps(), call.pending(0), right[0], right.size() == 2 ? right[1] : 1,
                    rows_of(call.constant(1), right.size() == 1));
    return right.size() == 2 ? y : without_axes(call, y, {left_rank - 1});
  }
  if (right.size() == 1) {
    const SymbolicValue y = call("MatMul", {call.value(0), with_axes(call, call.value(1), {1})});
    return without_axes(call, y, {call.shape_of(y).size() - 1});
  }
  if (left_rank == 1) {
    const SymbolicValue y = call("MatMul", {with_axes(call, call.value(0), {0}), call.value(1)});
    return without_axes(call, y, {call.shape_of(y).size() - 2});
  }
  if (!is_left_constant || left_rank > 2)
    return general_product(call, call.value(0), call.value(1));
  return with_last_axes_swapped(call,
                                call("MatMul", {with_last_axes_swapped(call, call.value(1)),
                                                with_last_axes_swapped(call, call.value(0))}));
}

SymbolicValue gemm(const Call& call) {
  const bool is_transposed = call.integer("transB", 0) != 0;
  const double alpha = call.real("alpha", 1);
  const double beta = call.has_input(2) ? call.real("beta", 1) : 0;
  const Integers shape = call.shape(1);
  if (shape.size() != 2) fail("its weights have the shape {}", shape_text(shape));
  SymbolicValue x = call.value(0);
  if (call.integer("transA", 0) != 0) x = call("Transpose", {x});
  const std::int64_t outputs = shape[is_transposed ? 0 : 1];
  SymbolicValue y;
  if (call.get_if<Constant>(1) != nullptr && std::holds_alternative<PendingValue>(x)) {
    call.reserve(shape);
    Numbers values = rows_of(call.constant(1), is_transposed);
    for (double& weight : values) weight *= alpha;
    const bool has_biases = beta != 0 && call.get_if<Constant>(2) != nullptr &&
                            broadcasts_to(call.shape(2), {1, outputs});
    if (has_biases) {
      call.reserve({outputs});
      for (const double bias : broadcast(call.constant(2), {1, outputs}))
        values.push_back(beta * bias);
    }
    y = add_product(call.steps(), call.computed(x), shape[is_transposed ? 1 : 0], outputs,
                    std::move(values));
    if (has_biases) return y;
  } else {
    const SymbolicValue weights =
        is_transposed ? call("Transpose", {call.value(1)}) : call.value(1);
    y = call("Mul", {call("MatMul", {x, weights}), make_number(alpha)});
  }
  return beta == 0 ? y : call("Add", {y, call("Mul", {call.value(2), make_number(beta)})});
}

}  // namespace

std::vector<KnownOperator> product_operators() {
  return {{"MatMul", matrix_product, 2},
          {"Gemm", gemm, 3, {"alpha", "beta", "transA", "transB", "broadcast"}}};
}

}  // namespace kinglet::detail::onnx_graph
