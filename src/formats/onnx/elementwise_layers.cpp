#include "src/formats/onnx/elementwise_layers.hpp"

#include <algorithm>
#include <array>

#include "src/formats/onnx/formulas.hpp"
#include "src/formats/onnx/functions.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// The bias of a layer with one output is one number, and yet no part of its activation.
bool is_lone_bias(const ElementwiseNode& node, std::size_t data) {
  const Call& call = node.call;
  const Step& step = call.steps()[node.pending(data).step];
  const auto* dense = std::get_if<DenseSpec>(&step.layer.spec);
  const auto* conv = std::get_if<ConvSpec>(&step.layer.spec);
  return node.is("Add") && node.pending(data).function == 0 && step.output[0] == 1 &&
         !call.is_only_reader.empty() && call.is_only_reader[data] &&
         ((dense != nullptr && !dense->has_bias) || (conv != nullptr && !conv->has_bias));
}

std::optional<PendingValue> as_prelu(const ElementwiseNode& node, const PendingValue& x) {
  const Tensor& slopes = node.constant(1);
  const auto varying = std::ranges::find(slopes.shape, std::ssize(slopes.values));
  if (varying == slopes.shape.end()) return std::nullopt;
  Steps& steps = node.call.steps();
  steps.reserve(*varying);
  const auto axis = x.shape.size() - std::size_t(slopes.shape.end() - varying);
  return steps.along(x, axis, [&](const PendingValue& moved, std::size_t) {
    const std::size_t input = steps.view(moved, steps.with_channels(moved, *varying));
    return moved.after(steps.add(input, PReluSpec{}, slopes.values));
  });
}

// A Normalize or a PRelu, for a computed value and a constant tensor.
std::optional<PendingValue> as_stored_values(const ElementwiseNode& node) {
  const std::size_t data = node.computed[0];
  if (node.operands.size() != 2 || node.computed.size() != 1 || !node.call.has_input(1 - data) ||
      node.pending(data).shape != node.result.shape) {
    return std::nullopt;
  }
  const Tensor& constant = node.constant(1 - data);
  const std::size_t count = constant.values.size();
  if (count == 1 && !is_lone_bias(node, data)) return std::nullopt;
  PendingValue x = node.result.after(node.pending(data).step);
  x.function = node.pending(data).function;
  if (node.is("PRelu") && data == 0) return as_prelu(node, x);
  if (is_integer(x.type) && (bytes_of(x.type) <= 2 || node.is("Div"))) return std::nullopt;

  node.call.reserve(constant.shape);
  Affine affine{constant.shape, Numbers(count, 0), Numbers(count, 1), Numbers(count, 0)};
  if (node.is("Add") || node.is("Sum")) {
    affine.shift = constant.values;
  } else if (node.is("Sub")) {
    affine.mean = constant.values;
    if (data == 1) std::ranges::fill(affine.scale, -1);
  } else if (node.is("Mul")) {
    affine.scale = constant.values;
  } else if (node.is("Div") && data == 0) {
    for (std::size_t i = 0; i < count; ++i) affine.scale[i] /= constant.values[i];
  } else {
    return std::nullopt;
  }
  return node.call.steps().normalize(x, affine);
}

// The constants that are one number throughout, as far as the others give the result its shape.
std::vector<std::optional<double>> literals_of(const ElementwiseNode& node) {
  Integers covered;
  for (const std::size_t input : node.computed) {
    covered = common_shape(covered, node.pending(input).shape);
  }
  std::vector<std::optional<double>> literals(node.operands.size());
  for (std::size_t i = 0; i < literals.size(); ++i) {
    if (!std::holds_alternative<Constant>(node.operands[i])) continue;
    const Numbers& values = node.constant(i).values;
    node.call.reserve(node.constant(i).shape);
    if (broadcasts_to(node.constant(i).shape, covered) && !values.empty() &&
        (values.size() == 1 || std::ranges::count(values, values[0]) == std::ssize(values))) {
      literals[i] = node.call.literal(values[0]);
    }
  }
  return literals;
}

// An Add, a Multiply or a Combine of these inputs.
PendingValue join_branches(const ElementwiseNode& node, const Expression& formula,
                           const Axes& inputs) {
  const Call& call = node.call;
  Steps& steps = call.steps();
  std::vector<PendingValue> branches;
  for (const std::size_t input : inputs) branches.push_back(call.computed(node.operands[input]));
  const bool is_plain = inputs.size() == node.operands.size() && !is_integer(node.result.type);
  LayerDescription layer{CombineSpec{}};
  if (is_plain && (node.is("Add") || node.is("Sum") || node.is("Sub"))) {
    layer = {AddSpec{}};
    if (node.is("Sub")) {
      int& function = branches[1].function;
      function = steps.functions.apply(Operator::negate, as_number(steps.functions, function));
    }
    // A skip connection comes first, and the sum has its shape.
    if (branches.size() == 2 && branches[1].step < branches[0].step)
      std::swap(branches[0], branches[1]);
  } else if (is_plain && node.is("Mul")) {
    layer = {MultiplySpec{}};
  } else {
    ExpressionBuilder builder;
    std::vector<int> arguments(node.operands.size(), -1);
    for (int count = 0; const std::size_t input : inputs) arguments[input] = builder.input(count++);
    const int result = as_number(builder, call_converting(builder, formula, arguments));
    layer.activation = builder.finish(static_cast<int>(inputs.size()), std::array{result});
  }
  const Integers& shape = node.result.shape;
  const bool broadcasts = std::ranges::any_of(
      branches, [&](const PendingValue& branch) { return branch.size() != count_of(shape); });
  std::vector<std::size_t> operands;
  for (const PendingValue& branch : branches) {
    Integers own = branch.shape;
    own.insert(own.begin(), shape.size() - own.size() + (broadcasts && shape[0] > 1 ? 1 : 0), 1);
    const std::size_t first = steps.settle(branches[0]);
    operands.push_back(steps.view(branch, broadcasts ? sample_shape(own) : steps[first].output));
  }
  return node.result.after(steps.add_join(std::move(layer), std::move(operands)));
}

}  // namespace

PendingValue as_layers(const ElementwiseNode& node) {
  if (const std::optional stored = as_stored_values(node)) return *stored;
  const std::vector literals = literals_of(node);
  const Expression formula = trace_node(node.call, literals);
  Steps& steps = node.call.steps();
  steps.reserve_operations(formula.nodes.size());
  PendingValue result = node.result.after(node.pending(node.computed[0]).step);
  Axes inputs;
  std::vector<int> arguments(literals.size(), -1);
  bool is_activation = true;
  for (std::size_t i = 0; i < literals.size(); ++i) {
    if (literals[i] || !node.call.has_input(i)) continue;
    inputs.push_back(i);
    const auto* pending = std::get_if<PendingValue>(&node.operands[i]);
    is_activation &=
        pending != nullptr && pending->step == result.step && pending->shape == result.shape;
    if (is_activation) arguments[i] = pending->function;
  }
  if (!is_activation) return join_branches(node, formula, inputs);
  result.function = call_converting(steps.functions, formula, arguments);
  return result;
}

}  // namespace kinglet::detail::onnx_graph
