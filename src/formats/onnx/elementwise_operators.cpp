// An element-wise node is worked out if its inputs are constants. Otherwise it is part of an
// activation, a scale or shift for each channel, a skip connection or a LayerNorm.

#include <algorithm>
#include <array>
#include <cmath>

#include "src/formats/onnx/formulas.hpp"
#include "src/formats/onnx/functions.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

const Formula& formula_of(const Call& call) {
  return *std::ranges::find(formulas(), call.node.type, &Formula::type);
}

// Input i of the result is that of the node. With `literals`, constants are written into it.
Expression trace_node(const Call& call, bool literals) {
  return trace(static_cast<int>(call.inputs.size()), [&](const Traced* inputs) {
    std::vector<Traced> operands(inputs, inputs + call.inputs.size());
    for (std::size_t i = 0; literals && i < operands.size(); ++i) {
      if (call.get_if<Constant>(i) != nullptr) operands[i] = call.scalar(i);
    }
    return formula_of(call).compute(call, operands);
  });
}

SymbolicValue work_out(const Call& call) {
  const Expression function = trace_node(call, false);
  Tensor result{call.constant(call.node.type == "Where" ? 1 : 0).type, {}, {}};
  if (gives_condition(function.nodes.back().op)) result.type = ElementType::boolean;
  std::vector<Numbers> inputs(call.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (call.has_input(i)) result.shape = common_shape(result.shape, call.constant(i).shape);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    call.reserve(result.shape);
    if (call.has_input(i)) inputs[i] = broadcast(call.constant(i), result.shape);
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

// A constant of higher rank puts axes before those of the value.
PendingValue widened(const Call& call, PendingValue pending, const Tensor& constant) {
  if (constant.shape.size() <= pending.shape.size()) return pending;
  if (call.import.batch != 1) {
    fail("its constant of shape {} would move the axis of the batch", shape_text(constant.shape));
  }
  pending.shape.insert(pending.shape.begin(), constant.shape.size() - pending.shape.size(), 1);
  return pending;
}

SymbolicValue extend_function(const Call& call, PendingValue result) {
  ExpressionBuilder& functions = call.steps().functions;
  std::vector<int> copies;
  const Expression traced = trace_node(call, true);
  call.steps().reserve_operations(traced.nodes.size());
  for (const Node& node : traced.nodes) {
    std::array operands{-1, -1, -1};
    for (std::size_t i = 0; const int operand : operands_of(node)) {
      operands[i] = copies[static_cast<std::size_t>(operand)];
      if (gives_condition(functions.node(operands[i]).op) != takes_condition(node.op, i)) {
        fail("it mixes numbers and the results of comparisons");
      }
      ++i;
    }
    if (node.op == Operator::input) {
      copies.push_back(call.pending(static_cast<std::size_t>(node.operands[0])).function);
    } else if (node.op == Operator::constant) {
      copies.push_back(functions.constant(node.value));
    } else {
      copies.push_back(functions.apply(node.op, operands[0], operands[1], operands[2]));
    }
  }
  result.function = copies.back();
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.get_if<Constant>(i) != nullptr) result = widened(call, result, call.constant(i));
  }
  return result;
}

// The bias of a layer with one output is one number, and yet no part of its activation.
bool is_lone_bias(const Call& call, std::size_t data) {
  const PendingValue& pending = call.pending(data);
  const Step& step = call.steps()[pending.step];
  const auto* dense = std::get_if<DenseSpec>(&step.layer.spec);
  const auto* conv = std::get_if<ConvSpec>(&step.layer.spec);
  return call.node.type == "Add" && pending.function == 0 && step.output[0] == 1 &&
         call.import.uses.at(call.node.inputs[data]) == 1 &&
         ((dense != nullptr && !dense->has_bias) || (conv != nullptr && !conv->has_bias));
}

std::optional<SymbolicValue> scale_or_shift(const Call& call) {
  const std::size_t data = call.get_if<PendingValue>(0) != nullptr ? 0 : 1;
  if (call.inputs.size() != 2 || call.get_if<Constant>(1 - data) == nullptr) return std::nullopt;
  const Tensor& constant = call.constant(1 - data);
  const std::size_t count = constant.values.size();
  if (count == 1 && !is_lone_bias(call, data)) return std::nullopt;

  call.reserve(constant.shape);
  Affine affine{constant.shape, Numbers(count, 0), Numbers(count, 1), Numbers(count, 0)};
  const std::string& type = call.node.type;
  if (type == "Add" || type == "Sum") {
    affine.shift = constant.values;
  } else if (type == "Sub") {
    affine.mean = constant.values;
    if (data == 1) std::ranges::fill(affine.scale, -1);
  } else if (type == "Mul") {
    affine.scale = constant.values;
  } else if (type == "Div" && data == 0) {
    for (std::size_t i = 0; i < count; ++i) affine.scale[i] /= constant.values[i];
  } else {
    return std::nullopt;
  }
  return call.steps().normalize(widened(call, call.pending(data), constant), affine);
}

SymbolicValue add_branches(const Call& call) {
  const std::string& type = call.node.type;
  if (call.inputs.size() != 2 || (type != "Add" && type != "Sum" && type != "Sub")) {
    fail("it combines the results of different layers, which only a skip connection's Add can");
  }
  PendingValue second = call.pending(1);
  if (type == "Sub")
    second.function = call.steps().functions.apply(Operator::negate, second.function);
  return call.steps().skip_connection(call.pending(0), second);
}

// Opset 6 may line the second input up with an axis of the first, rather than with its end.
Call aligned(Call call) {
  const std::optional given = call.find<std::int64_t>("axis");
  if (!given || call.get_if<Constant>(1) == nullptr) return call;
  const std::size_t rank =
      (call.get_if<PendingValue>(0) ? call.pending(0).shape : call.constant(0).shape).size();
  const std::size_t axes = rank - axis_among(rank, *given, "axis");
  call.reserve(call.constant(1).shape);
  Tensor second = call.constant(1);
  if (second.shape.size() > axes)
    fail("attribute axis is {}, too late for its second input", *given);
  second.shape.resize(axes, 1);
  call.inputs[1] = make_constant(std::move(second));
  return call;
}

SymbolicValue elementwise(const Call& given) {
  const Call call = aligned(given);
  const std::size_t required =
      std::max(formula_of(call).least_inputs, call.node.type == "Clip" ? 0 : call.inputs.size());
  for (std::size_t i = 0; i < required; ++i) {
    if (!call.has_input(i)) fail("input {} is missing", i + 1);
  }
  if (const std::optional part = continue_layer_norm(call)) return *part;

  std::vector<PendingValue> operands;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.has_input(i) && call.get_if<Constant>(i) == nullptr)
      operands.push_back(call.pending(i));
  }
  if (operands.empty()) return work_out(call);
  for (const PendingValue& pending : operands) {
    if (pending.shape != operands[0].shape) {
      fail("its inputs have the shapes {} and {}, which differ", shape_text(operands[0].shape),
           shape_text(pending.shape));
    }
  }
  if (std::ranges::count(operands, operands[0].step, &PendingValue::step) != std::ssize(operands)) {
    return add_branches(call);
  }
  if (const std::optional scaled = scale_or_shift(call)) return *scaled;
  return extend_function(call, operands[0]);
}

}  // namespace

std::vector<KnownOperator> elementwise_operators() {
  std::vector<KnownOperator> known;
  for (const Formula& formula : formulas()) {
    known.push_back({formula.type, elementwise, formula.most_inputs, formula.attributes});
  }
  return known;
}

}  // namespace kinglet::detail::onnx_graph
