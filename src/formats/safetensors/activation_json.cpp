#include "src/formats/safetensors/activation_json.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/expression/builder.hpp"

namespace kinglet::detail {
namespace {

constexpr char number = 'n';

struct Signature {
  Operator op;
  std::string_view name;      // part of the format, unlike the enumerator's value
  std::string_view operands;  // 'n' for a number and 'c' for a condition
  char result = number;
};

constexpr Signature signatures[] = {
    {Operator::input, "input", ""},
    {Operator::constant, "constant", ""},
    {Operator::add, "add", "nn"},
    {Operator::subtract, "subtract", "nn"},
    {Operator::multiply, "multiply", "nn"},
    {Operator::divide, "divide", "nn"},
    {Operator::negate, "negate", "n"},
    {Operator::less, "less", "nn", 'c'},
    {Operator::less_equal, "less_equal", "nn", 'c'},
    {Operator::equal, "equal", "nn", 'c'},
    {Operator::both, "and", "cc", 'c'},
    {Operator::either, "or", "cc", 'c'},
    {Operator::invert, "not", "c", 'c'},
    {Operator::select, "select", "cnn"},
    {Operator::min, "min", "nn"},
    {Operator::max, "max", "nn"},
    {Operator::abs, "abs", "n"},
    {Operator::sign, "sign", "n"},
    {Operator::sqrt, "sqrt", "n"},
    {Operator::exp, "exp", "n"},
    {Operator::expm1, "expm1", "n"},
    {Operator::log, "log", "n"},
    {Operator::log1p, "log1p", "n"},
    {Operator::tanh, "tanh", "n"},
    {Operator::sigmoid, "sigmoid", "n"},
    {Operator::erf, "erf", "n"},
    {Operator::sin, "sin", "n"},
    {Operator::cos, "cos", "n"},
    {Operator::pow, "pow", "nn"},
    {Operator::floor, "floor", "n"},
};

struct Result {
  int node;
  char type;
};

Result read_operation(const JsonValue& json, int arity, const std::vector<Result>& earlier,
                      ExpressionBuilder& builder) {
  const std::string name = json.element(0).text();
  const Signature* const known = std::ranges::find(signatures, name, &Signature::name);
  if (known == std::end(signatures)) json.refuse("is the unknown operation " + in_quotes(name));
  const bool is_numbered = known->op == Operator::input && arity != 1;
  const std::size_t count =
      known->op == Operator::constant || is_numbered ? 1 : known->operands.size();
  if (json.length() != count + 1) {
    json.refuse(fmt::format("gives {} {} operands, not {}", name, json.length() - 1, count));
  }
  if (is_numbered && std::cmp_greater_equal(json.element(1).count(), arity)) {
    json.element(1).refuse(fmt::format("must name one of {} branches, counting from 0", arity));
  }
  if (is_numbered) return {builder.input(json.element(1).integer()), number};
  if (known->op == Operator::input) return {builder.input(0), number};
  if (known->op == Operator::constant) return {builder.constant(json.element(1).real()), number};

  std::array nodes{-1, -1, -1};
  for (std::size_t i = 0; i < count; ++i) {
    const JsonValue operand = json.element(i + 1);
    if (operand.count() >= earlier.size()) operand.refuse("must name an earlier operation");
    const Result value = earlier[operand.count()];
    if (value.type != known->operands[i]) {
      operand.refuse(value.type == number ? "must name a condition" : "must name a number");
    }
    nodes.at(i) = value.node;
  }
  return {builder.apply(known->op, nodes[0], nodes[1], nodes[2]), known->result};
}

}  // namespace

Json activation_json(const Expression& function) {
  Json operations = Json::array();
  for (const Node& node : function.nodes) {
    const Signature* const known = std::ranges::find(signatures, node.op, &Signature::op);
    if (known == std::end(signatures)) fail("operator {} has no name in files", int(node.op));
    Json& parts = operations.emplace_back(Json::array({known->name}));
    if (node.op == Operator::constant) parts.push_back(json_real(node.value));
    if (node.op == Operator::input && function.input_count > 1) parts.push_back(node.operands[0]);
    for (const int operand : operands_of(node)) parts.push_back(operand);
    if (std::cmp_greater(operations.size(), function.outputs.at(0))) break;
  }
  return operations;
}

Expression read_activation(const JsonValue& json, int arity) {
  ExpressionBuilder builder;
  std::vector<Result> results;
  results.reserve(json.length());
  for (std::size_t i = 0; i < json.length(); ++i) {
    results.push_back(read_operation(json.element(i), arity, results, builder));
  }
  if (results.empty() || results.back().type != number) json.refuse("must end in a number");
  return builder.finish(arity, std::array{results.back().node});
}

}  // namespace kinglet::detail
