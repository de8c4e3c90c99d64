#include "src/formats/onnx/graph_writer.hpp"

#include <algorithm>
#include <array>
#include <kinglet/activations.hpp>
#include <span>

#include "src/expression/builder.hpp"
#include "src/expression/known_activations.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// For the operators of an expression that ONNX has as they are.
const char* type_of(Operator op) {
  using enum Operator;
  static const std::map<Operator, const char*> types{{add, "Add"},
                                                     {subtract, "Sub"},
                                                     {multiply, "Mul"},
                                                     {divide, "Div"},
                                                     {negate, "Neg"},
                                                     {less, "Less"},
                                                     {less_equal, "LessOrEqual"},
                                                     {equal, "Equal"},
                                                     {both, "And"},
                                                     {either, "Or"},
                                                     {invert, "Not"},
                                                     {select, "Where"},
                                                     {min, "Min"},
                                                     {max, "Max"},
                                                     {abs, "Abs"},
                                                     {sign, "Sign"},
                                                     {sqrt, "Sqrt"},
                                                     {exp, "Exp"},
                                                     {log, "Log"},
                                                     {tanh, "Tanh"},
                                                     {sigmoid, "Sigmoid"},
                                                     {erf, "Erf"},
                                                     {sin, "Sin"},
                                                     {cos, "Cos"},
                                                     {floor, "Floor"},
                                                     {pow, "Pow"}};
  return types.at(op);
}

std::string add_step(GraphWriter& to, const Node& step, const Names& operands) {
  if (step.op == Operator::constant) return to.number(step.value);
  if (step.op == Operator::expm1) return to.node("Sub", {to.node("Exp", operands), to.number(1)});
  if (step.op != Operator::log1p) return to.node(type_of(step.op), operands);
  return to.node("Log", {to.node("Add", {operands[0], to.number(1)})});
}

}  // namespace

std::string GraphWriter::call(const Expression& function, const Names& arguments) {
  const std::string& x = arguments[0];
  if (computes<Relu>(function)) return node("Relu", {x});
  if (computes<Relu6>(function)) return node("Clip", {x, number(0), number(6)});
  if (type == ElementType::float32) {  // attributes are floats, and runtimes lack these in double
    if (computes<Elu>(function)) return node("Elu", {x});
    if (computes<Softplus>(function)) return node("Softplus", {x});
    if (const auto slope = leaky_slope(function))
      return node("LeakyRelu", {x}, {{"alpha", *slope}});
  }
  Names names;
  for (const Node& step : function.nodes) {
    Names operands;
    for (const int operand : operands_of(step)) operands.push_back(names[std::size_t(operand)]);
    names.push_back(step.op == Operator::input ? arguments[std::size_t(step.operands[0])]
                                               : add_step(*this, step, operands));
  }
  const std::string& result = names[std::size_t(function.outputs[0])];
  if (std::ranges::count(function.nodes, Operator::input, &Node::op) != 0) return result;
  return node("Where", {node("Less", {x, x}), x, result});  // a constant, in the shape of x
}

// A Transpose, a Pad, and for each axis a Slice and a Gather, of which most are left out.
std::string GraphWriter::move(const op::Move& how, std::string x) {
  const auto rank = static_cast<std::size_t>(how.input.rank);
  const auto length = [&](int axis) { return (how.output[axis] - 1) / how.axes[axis].repeat + 1; };
  Integers order{0};
  Integers pads(2 * (rank + 1), 0);
  for (int axis = 0; const auto& [source, offset, repeat] : std::span(how.axes, rank)) {
    pads[order.size()] = std::max(-offset, 0);
    pads[order.size() + rank + 1] = std::max(offset + length(axis++) - how.input[source], 0);
    order.push_back(source + 1);
  }
  if (!std::ranges::is_sorted(order)) x = node("Transpose", {x}, {{"perm", order}});
  if (std::ranges::max(pads) > 0) {
    constexpr std::array modes{"constant", "reflect", "edge", "wrap"};
    x = node("Pad", {x, list("pads", pads)}, {{"mode", modes.at(std::size_t(how.fill))}});
    if (how.fill == Fill::circular) graph.opset = std::max<std::int64_t>(graph.opset, 19);
  }
  for (int axis = 0; axis < how.input.rank; ++axis) {
    const auto [source, offset, repeat] = how.axes[axis];
    if (offset > 0 || offset + length(axis) < how.input[source]) {
      const int start = std::max(offset, 0);
      x = node("Slice", {x, list("starts", {start}), list("ends", {start + length(axis)}),
                         list("axes", {axis + 1})});
    }
    if (repeat == 1) continue;
    Integers indices;
    for (int index = 0; index < how.output[axis]; ++index) indices.push_back(index / repeat);
    x = node("Gather", {x, list("indices", indices)}, {{"axis", std::int64_t{axis + 1}}});
  }
  return x;
}

}  // namespace kinglet::detail::onnx_graph
