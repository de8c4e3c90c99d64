// An element-wise node is worked out if its inputs are constants. Otherwise it is part of an
// activation, a scale or shift for each channel, or a layer with a branch for each input.

#include <algorithm>
#include <array>
#include <cmath>

#include "src/formats/onnx/formulas.hpp"
#include "src/formats/onnx/functions.hpp"
#include "src/formats/onnx/moves.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// Input i of the result is that of the node, unless that has a literal.
Expression trace_node(const Call& call, const std::vector<std::optional<double>>& literals = {}) {
  return trace(static_cast<int>(call.inputs.size()), [&](const Traced* inputs) {
    std::vector<Traced> operands(inputs, inputs + call.inputs.size());
    for (std::size_t i = 0; i < literals.size(); ++i) {
      if (const std::optional number = literals[i]) operands[i] = *number;
    }
    return compute_formula(call, operands);
  });
}

SymbolicValue work_out(const Call& call, const Integers& shape) {
  const Expression function = trace_node(call);
  Tensor result{result_type(call), shape, {}};
  std::vector<Numbers> inputs(call.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    call.reserve(shape);
    if (call.has_input(i)) inputs[i] = broadcast(call.constant(i), shape);
  }
  Numbers slots;
  result.values.reserve(inputs[0].size());
  for (std::size_t element = 0; element < inputs[0].size(); ++element) {
    slots.clear();
    for (const Node& node : function.nodes) {
      std::array<double, 3> operands{};
      std::ranges::transform(operands_of(node), operands.begin(),
                             [&](int index) { return slots[static_cast<std::size_t>(index)]; });
      if (node.op == Operator::input) {
        slots.push_back(inputs[static_cast<std::size_t>(node.operands[0])][element]);
      } else {
        slots.push_back(node.op == Operator::constant ? node.value : compute(node.op, operands));
      }
    }
    double value = slots.back();
    if (result.type == ElementType::float32) value = static_cast<float>(value);
    result.values.push_back(is_integer(result.type) ? std::trunc(value) : value);
  }
  return make_constant(std::move(result));
}

// The inputs of a node, of which one or more are computed, and the result but for its step.
struct ElementwiseNode {
  const Call& call;
  SymbolicValues operands;
  PendingValue result;
  std::vector<std::size_t> computed = {};  // which of the operands are

  [[nodiscard]] const PendingValue& pending(std::size_t input) const {
    return std::get<PendingValue>(operands[input]);
  }
  [[nodiscard]] const Tensor& constant(std::size_t input) const {
    return *std::get<Constant>(operands[input]);
  }
  [[nodiscard]] bool is(std::string_view type) const { return call.node.type == type; }
};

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

// Opset 6 may line the second input up with an axis of the first, rather than with its end.
void align_as_in_opset_6(Call& call) {
  const bool is_by_channel = call.node.type == "PRelu" && call.opset < 7 &&
                             call.shape(1).size() == 1 && call.shape(0).size() > 1;
  if (!is_by_channel && !call.find<std::int64_t>("axis")) return;
  const std::size_t axes = call.shape(0).size() - call.axis(1);
  Integers shape = call.shape(1);
  if (shape.size() > axes) fail("attribute axis is too late for its second input");
  shape.resize(axes, 1);
  call.inputs[1] = reshaped(call, call.value(1), shape);
}

SymbolicValue elementwise(const Call& given) {
  Call call = given;
  align_as_in_opset_6(call);
  const std::size_t least =
      call.formula ? 1
                   : std::ranges::find(formulas(), call.node.type, &Formula::type)->least_inputs;
  Integers shape;
  for (std::size_t i = 0; i < std::max(least, call.inputs.size()); ++i) {
    const bool is_optional = i > 0 && call.node.type == "Clip";
    if (call.has_input(i) || !is_optional) shape = common_shape(shape, call.shape(i));
  }
  ElementwiseNode node{call, call.inputs, {.type = result_type(call)}};
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.get_if<PendingValue>(i) == nullptr) continue;
    node.computed.push_back(i);
    node.operands[i] = widened(call, call.value(i), shape.size());
  }
  if (bytes_of(node.result.type) == 0) {
    const auto* label = call.get_if<PendingValue>(0);
    if (label != nullptr && call.import.labels.contains(key_of(*label))) return *label;
    fail("attribute to is {}, which is not supported", type_name(node.result.type));
  }
  if (count_of(shape) == 0) return make_constant({node.result.type, shape, {}});
  if (node.computed.empty()) return work_out(call, shape);
  node.result.batch = align_batch(call, node.operands);
  if (node.result.batch) shape[node.result.batch->axis] /= call.import.batch;
  node.result.shape = shape;
  return follow_layer_norm(call, as_layers(node));
}

SymbolicValue cast_like(const Call& call) {
  return call("Cast", {call.value(0)}, {{"to", std::int64_t(type_of(call.value(1)))}});
}

}  // namespace

SymbolicValue combined(const Call& call, SymbolicValues operands, ElementFunction formula) {
  const GraphNode node{"", std::vector<std::string>(operands.size()), {""}};
  return elementwise({.node = node,
                      .import = call.import,
                      .inputs = std::move(operands),
                      .formula = std::move(formula)});
}

std::vector<KnownOperator> elementwise_operators() {
  std::vector<KnownOperator> known{{"CastLike", cast_like, 2, {"saturate", "round_mode"}}};
  for (const Formula& formula : formulas()) {
    known.push_back({formula.type, elementwise, formula.most_inputs, formula.attributes});
  }
  return known;
}

}  // namespace kinglet::detail::onnx_graph
