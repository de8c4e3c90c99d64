#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/reference.hpp"

namespace kinglet::test {
namespace {

using detail::Operator;

// The chain rule, except that a constant stays one even where the function is infinitely steep.
Dual chain(double value, double slope, Dual inner) {
  return {value, inner.slope == 0 ? 0 : slope * inner.slope};
}

Dual truth(bool value) { return {value ? 1.0 : 0.0}; }

Dual apply(Operator op, Dual a, Dual b, Dual c, Margin& margin) {
  const double x = a.value;
  const double y = b.value;
  const double sign = x > 0 ? 1 : x < 0 ? -1 : 0;
  const double logistic = 1 / (1 + std::exp(-x));
  const bool compares = op == Operator::less || op == Operator::less_equal || op == Operator::min ||
                        op == Operator::max;
  if (compares) margin.note(x, y);
  if (op == Operator::abs) margin.note(x, 0);
  if (op == Operator::floor) margin.note(x, std::round(x));
  // clang-format off
  switch (op) {
    case Operator::add: return {x + y, a.slope + b.slope};
    case Operator::subtract: return {x - y, a.slope - b.slope};
    case Operator::multiply: return {x * y, a.slope * y + x * b.slope};
    case Operator::divide: return {x / y, (a.slope - x / y * b.slope) / y};
    case Operator::negate: return {-x, -a.slope};
    case Operator::less: return truth(x < y);
    case Operator::less_equal: return truth(x <= y);
    case Operator::equal: return truth(x == y);
    case Operator::both: return truth(x != 0 && y != 0);
    case Operator::either: return truth(x != 0 || y != 0);
    case Operator::invert: return truth(x == 0);
    case Operator::select: return x != 0 ? b : c;
    case Operator::min: return x < y ? a : b;
    case Operator::max: return x > y ? a : b;
    case Operator::abs: return chain(std::abs(x), sign, a);
    case Operator::sign: return {sign};
    case Operator::sqrt: return chain(std::sqrt(x), 0.5 / std::sqrt(x), a);
    case Operator::exp: return chain(std::exp(x), std::exp(x), a);
    case Operator::expm1: return chain(std::expm1(x), std::exp(x), a);
    case Operator::log: return chain(std::log(x), 1 / x, a);
    case Operator::log1p: return chain(std::log1p(x), 1 / (1 + x), a);
    case Operator::tanh: return chain(std::tanh(x), 1 - std::tanh(x) * std::tanh(x), a);
    case Operator::sigmoid: return chain(logistic, logistic * (1 - logistic), a);
    case Operator::erf: return chain(std::erf(x), 2 * std::numbers::inv_sqrtpi * std::exp(-x * x), a);
    case Operator::sin: return chain(std::sin(x), std::cos(x), a);
    case Operator::cos: return chain(std::cos(x), -std::sin(x), a);
    case Operator::floor: return {std::floor(x)};
    case Operator::pow: return {std::pow(x, y), chain(0, y * std::pow(x, y - 1), a).slope +
                                                chain(0, std::pow(x, y) * std::log(x), b).slope};
    case Operator::input:
    case Operator::constant: break;
  }
  // clang-format on
  return {std::nan(""), std::nan("")};
}

}  // namespace

// Exact ties come from equal values, such as the zeros after a ReLU, and are the same at any
// precision.
void Margin::note(double a, double b) {
  if (a != b) least = std::min(least, std::abs(a - b));
}

Dual reference_function(const detail::Expression& function, const Values& inputs, int variable,
                        Margin& margin) {
  std::vector<Dual> results;
  results.reserve(function.nodes.size());
  const auto result_of = [&](int node) {
    return node < 0 ? Dual{} : results[static_cast<std::size_t>(node)];
  };
  for (const detail::Node& node : function.nodes) {
    const int* const operands = node.operands;
    if (node.op == Operator::input) {
      results.push_back(
          {inputs[static_cast<std::size_t>(operands[0])], operands[0] == variable ? 1.0 : 0.0});
    } else if (node.op == Operator::constant) {
      results.push_back({node.value});
    } else {
      results.push_back(apply(node.op, result_of(operands[0]), result_of(operands[1]),
                              result_of(operands[2]), margin));
    }
  }
  return result_of(function.outputs.front());
}

}  // namespace kinglet::test
