// An element-wise node is worked out if its inputs are constants, and otherwise becomes layers.

#include <algorithm>
#include <array>
#include <cmath>

#include "src/formats/onnx/elementwise_layers.hpp"
#include "src/formats/onnx/formulas.hpp"
#include "src/formats/onnx/functions.hpp"
#include "src/formats/onnx/moves.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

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
