#include "src/formats/onnx/functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <kinglet/activations.hpp>
#include <map>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

// A coefficient times factors, so that the order and grouping of a product do not matter.
struct Product {
  double coefficient = 1;
  std::vector<std::string> factors = {};

  [[nodiscard]] std::string text(int digits) const {
    std::string text = fmt::format("{:.{}g}", coefficient, digits);
    for (const std::string& factor : factors) text += "*" + factor;
    return text;
  }
};

Product product_of(const Node& node, std::vector<Product> operands, int digits) {
  if (node.op == Operator::input) return {1, {"x"}};
  if (node.op == Operator::constant) return {node.value};
  Product& first = operands.front();
  const Product& last = operands.back();
  if (node.op == Operator::negate) return {-first.coefficient, first.factors};
  if (node.op == Operator::divide && last.factors.empty()) {
    return {first.coefficient / last.coefficient, first.factors};
  }
  if (node.op == Operator::multiply) {
    first.factors.insert(first.factors.end(), last.factors.begin(), last.factors.end());
    std::ranges::sort(first.factors);
    return {first.coefficient * last.coefficient, first.factors};
  }
  std::vector<std::string> texts;
  texts.reserve(operands.size());
  for (const Product& operand : operands) texts.push_back(operand.text(digits));
  if (node.op == Operator::add || node.op == Operator::min || node.op == Operator::max) {
    std::ranges::sort(texts);
  }
  std::string call = fmt::format("f{}(", static_cast<int>(node.op));
  for (const std::string& text : texts) call += text + ",";
  return {1, {call + ")"}};
}

// Equal texts mean equal functions. Nothing for one far longer than any built-in.
std::optional<std::string> canonical_text(const Expression& function, int digits) {
  constexpr std::size_t most_nodes = 32;
  constexpr std::size_t most_letters = 400;
  if (function.nodes.size() > most_nodes) return std::nullopt;
  std::vector<Product> products;
  for (const Node& node : function.nodes) {
    std::vector<Product> operands;
    for (const int operand : operands_of(node)) {
      operands.push_back(products[static_cast<std::size_t>(operand)]);
    }
    products.push_back(product_of(node, std::move(operands), digits));
    if (products.back().text(digits).size() > most_letters) return std::nullopt;
  }
  return products[static_cast<std::size_t>(function.outputs[0])].text(digits);
}

struct Spelling {
  Expression written;
  Expression built_in;
};

template <Activation BuiltIn>
Spelling spelling(Traced (*written)(Traced)) {
  return {trace_activation(written), trace_activation(BuiltIn{})};
}

const std::vector<Spelling>& spellings() {
  constexpr double root = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double cubic = 0.044715;
  static const std::vector<Spelling> all{
      spelling<Relu>([](Traced x) { return max(x, 0); }),
      spelling<Relu6>([](Traced x) { return min(max(x, 0), 6); }),
      spelling<Relu6>([](Traced x) { return max(min(x, 6), 0); }),
      spelling<Relu6>([](Traced x) { return min(Relu{}(x), 6); }),
      spelling<Sigmoid>([](Traced x) { return 1 / (1 + exp(-x)); }),
      spelling<Elu>([](Traced x) { return select(x > 0, x, exp(x) - 1); }),
      spelling<Silu>([](Traced x) { return Silu{}(x); }),
      spelling<Silu>([](Traced x) { return x / (1 + exp(-x)); }),
      spelling<Gelu>([](Traced x) { return Gelu{}(x); }),
      spelling<Gelu>([](Traced x) { return x * (0.5 + 0.5 * erf(x / std::numbers::sqrt2)); }),
      spelling<GeluTanh>([](Traced x) { return GeluTanh{}(x); }),
      spelling<GeluTanh>(
          [](Traced x) { return 0.5 * x * (1 + tanh(root * (x + cubic * x * x * x))); }),
      spelling<GeluTanh>(
          [](Traced x) { return 0.5 * x * (1 + tanh(root * x * (1 + cubic * x * x))); }),
      spelling<Softplus>([](Traced x) { return log(1 + exp(x)); }),
      spelling<Softplus>([](Traced x) { return select(x > 20, x, log(1 + exp(x))); }),
      spelling<Softplus>([](Traced x) { return select(x > 20, x, Softplus{}(x)); })};
  return all;
}

class Lexicon {
 public:
  explicit Lexicon(int digits) : digits_(digits) {
    for (const Spelling& known : spellings()) {
      built_ins_.emplace(canonical_text(known.written, digits).value(), known.built_in);
    }
  }

  [[nodiscard]] Expression look_up(const Expression& function) const {
    const auto known = built_ins_.find(canonical_text(function, digits_).value_or(""));
    return known != built_ins_.end() ? known->second : function;
  }

 private:
  int digits_;
  std::map<std::string, Expression> built_ins_;
};

bool takes_condition(Operator op, std::size_t operand) {
  return op == Operator::both || op == Operator::either || op == Operator::invert ||
         (op == Operator::select && operand == 0);
}

int as_condition(ExpressionBuilder& builder, int node) {
  if (gives_condition(builder.node(node).op)) return node;
  return builder.apply(Operator::invert, builder.apply(Operator::equal, node, builder.constant(0)));
}

}  // namespace

bool gives_condition(Operator op) {
  return op == Operator::less || op == Operator::less_equal || op == Operator::equal ||
         takes_condition(op, 1);
}

int as_number(ExpressionBuilder& builder, int node) {
  if (!gives_condition(builder.node(node).op)) return node;
  const int one = builder.constant(1);
  return builder.apply(Operator::select, node, one, builder.constant(0));
}

int call_converting(ExpressionBuilder& builder, const Expression& function,
                    std::span<const int> arguments) {
  std::vector<int> copies;
  for (const Node& node : function.nodes) {
    std::array operands{-1, -1, -1};
    for (std::size_t i = 0; const int operand : operands_of(node)) {
      const int copy = copies[static_cast<std::size_t>(operand)];
      operands[i] =
          takes_condition(node.op, i) ? as_condition(builder, copy) : as_number(builder, copy);
      ++i;
    }
    if (node.op == Operator::input) {
      copies.push_back(arguments[static_cast<std::size_t>(node.operands[0])]);
    } else if (node.op == Operator::constant) {
      copies.push_back(builder.constant(node.value));
    } else {
      copies.push_back(builder.apply(node.op, operands[0], operands[1], operands[2]));
    }
  }
  return copies[static_cast<std::size_t>(function.outputs[0])];
}

double compute(Operator op, std::span<const double, 3> operands) {
  const double a = operands[0];
  const double b = operands[1];
  // clang-format off
  switch (op) {
    case Operator::add:        return a + b;
    case Operator::subtract:   return a - b;
    case Operator::multiply:   return a * b;
    case Operator::divide:     return a / b;
    case Operator::negate:     return -a;
    case Operator::less:       return a < b ? 1 : 0;
    case Operator::less_equal: return a <= b ? 1 : 0;
    case Operator::equal:      return a == b ? 1 : 0;
    case Operator::both:       return a != 0 && b != 0 ? 1 : 0;
    case Operator::either:     return a != 0 || b != 0 ? 1 : 0;
    case Operator::invert:     return a == 0 ? 1 : 0;
    case Operator::select:     return a != 0 ? b : operands[2];
    case Operator::min:        return a < b || std::isnan(a) ? a : b;
    case Operator::max:        return a > b || std::isnan(a) ? a : b;
    case Operator::abs:        return std::abs(a);
    case Operator::sign:       return std::abs(a) > 0 ? std::copysign(1.0, a) : a;
    case Operator::sqrt:       return std::sqrt(a);
    case Operator::exp:        return std::exp(a);
    case Operator::expm1:      return std::expm1(a);
    case Operator::log:        return std::log(a);
    case Operator::log1p:      return std::log1p(a);
    case Operator::tanh:       return std::tanh(a);
    case Operator::sigmoid:    return 1 / (1 + std::exp(-a));
    case Operator::erf:        return std::erf(a);
    case Operator::sin:        return std::sin(a);
    case Operator::cos:        return std::cos(a);
    case Operator::floor:      return std::floor(a);
    case Operator::pow:        return std::pow(a, b);
    case Operator::input:
    case Operator::constant:   break;
  }
  // clang-format on
  fail("operator {} of a traced function has no operands", static_cast<int>(op));
}

Expression as_built_in(const Expression& function, bool is_double) {
  static const Lexicon for_floats(6);
  static const Lexicon for_doubles(12);
  return (is_double ? for_doubles : for_floats).look_up(function);
}

}  // namespace kinglet::detail
