#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "src/expression/builder.hpp"
#include "src/formats/header/header.hpp"

namespace kinglet::detail {
namespace {

const char* pattern_of(Operator op) {
  using enum Operator;
  static const std::map<Operator, const char*> patterns{
      {add, "{0} + {1}"},         {subtract, "{0} - {1}"},
      {multiply, "{0} * {1}"},    {divide, "{0} / {1}"},
      {negate, "-{0}"},           {less, "{0} < {1}"},
      {less_equal, "{0} <= {1}"}, {equal, "{0} == {1}"},
      {both, "{0} && {1}"},       {either, "{0} || {1}"},
      {invert, "!{0}"},           {select, "select({0}, {1}, {2})"},
      {min, "min({0}, {1})"},     {max, "max({0}, {1})"},
      {abs, "abs({0})"},          {sign, "select({0} > 0, 1, select({0} < 0, -1, {0}))"},
      {sqrt, "sqrt({0})"},        {exp, "exp({0})"},
      {expm1, "expm1({0})"},      {log, "log({0})"},
      {log1p, "log1p({0})"},      {tanh, "tanh({0})"},
      {sigmoid, "sigmoid({0})"},  {erf, "erf({0})"},
      {sin, "sin({0})"},          {cos, "cos({0})"},
      {pow, "pow({0}, {1})"},     {floor, "floor({0})"}};
  return patterns.at(op);
}

}  // namespace

std::string number_text(double value, bool is_double) {
  const auto single = static_cast<float>(value);
  if (is_double && !std::isfinite(value)) {
    return fmt::format("std::bit_cast<double>({:#x}ULL)", std::bit_cast<std::uint64_t>(value));
  }
  if (!is_double && !std::isfinite(single)) {
    return fmt::format("std::bit_cast<float>({:#x}U)", std::bit_cast<std::uint32_t>(single));
  }
  std::string text = is_double ? fmt::format("{}", value) : fmt::format("{}", single);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return is_double ? text : text + 'f';
}

std::string functor_text(const Expression& function, std::string_view name) {
  std::vector<std::string> names;
  std::string body;
  const auto argument = [&](int index) {
    return function.input_count == 1 ? "x" : fmt::format("x{}", index);
  };
  const auto is_literal = [&](int index) {
    return function.nodes[static_cast<std::size_t>(index)].op == Operator::constant;
  };
  for (int count = 0; const Node& node : function.nodes) {
    if (node.op == Operator::input || node.op == Operator::constant) {
      names.push_back(node.op == Operator::input ? argument(node.operands[0])
                                                 : number_text(node.value, true));
      continue;
    }
    std::array<std::string, 3> operands;
    std::ranges::transform(operands_of(node), operands.begin(),
                           [&](int index) { return names[static_cast<std::size_t>(index)]; });
    // Only an operand of an argument's type finds the functions.
    if (std::ranges::all_of(operands_of(node), is_literal)) {
      operands[0] = fmt::format("decltype({})({})", argument(0), operands[0]);
    }
    names.push_back(fmt::format("v{}", ++count));
    body += fmt::format(
        "    const auto {} = {};\n", names.back(),
        fmt::format(fmt::runtime(pattern_of(node.op)), operands[0], operands[1], operands[2]));
  }
  std::vector<std::string> parameters;
  for (int index = 0; index < function.input_count; ++index) {
    const bool is_used = std::ranges::count(names, argument(index)) != 0;
    parameters.push_back((is_used ? "auto " : "[[maybe_unused]] auto ") + argument(index));
  }
  return fmt::format(
      "struct {} {{\n  auto operator()({}) const {{\n{}    return {};\n  }}\n}};\n\n", name,
      fmt::join(parameters, ", "), body, names[static_cast<std::size_t>(function.outputs[0])]);
}

}  // namespace kinglet::detail
