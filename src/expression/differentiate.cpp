#include "src/expression/differentiate.hpp"

#include <cstddef>
#include <numbers>
#include <vector>

namespace kinglet::detail {
namespace {

// These two move a negation outwards, until a subtraction takes it in. No bit changes by that.
int sum_of(ExpressionBuilder& builder, int a, int b) {
  using enum Operator;
  const Node first = builder.node(a);
  const Node second = builder.node(b);
  if (a == b && first.op == negate) {
    return builder.apply(negate, builder.apply(add, first.operands[0], first.operands[0]));
  }
  if (second.op == negate) return builder.apply(subtract, a, second.operands[0]);
  if (first.op == negate) return builder.apply(subtract, b, first.operands[0]);
  return builder.apply(add, a, b);
}

int product_of(ExpressionBuilder& builder, int a, int b) {
  using enum Operator;
  bool is_negative = false;
  for (int* const factor : {&a, &b}) {
    if (builder.node(*factor).op != negate) continue;
    *factor = builder.node(*factor).operands[0];
    is_negative = !is_negative;
  }
  const int product = builder.apply(multiply, a, b);
  return is_negative ? builder.apply(negate, product) : product;
}

// The derivative of each smooth operator, which both modes share.
class ChainRule {
  using enum Operator;

 public:
  explicit ChainRule(ExpressionBuilder& builder) : builder_(builder) {}

  // `g` times the derivative of `y` by each operand.
  std::vector<int> terms(const Node& node, int y, int g) {
    const int a = node.operands[0];
    const int b = node.operands[1];
    const int one = number(1);
    // clang-format off
    switch (node.op) {
      case add:      return {g, g};
      case subtract: return {g, make(negate, g)};
      case multiply: return {times(g, b), times(g, a)};
      case divide:   return {make(divide, g, b), make(negate, times(g, make(divide, y, b)))};
      case negate:   return {make(negate, g)};
      case abs:      return {times(g, make(sign, a))};
      case sqrt:     return {make(divide, g, make(add, y, y))};
      case exp:      return {times(g, y)};
      case expm1:    return {times(g, make(exp, a))};
      case log:      return {make(divide, g, a)};
      case log1p:    return {make(divide, g, make(add, a, one))};
      case tanh:     return {times(g, make(subtract, one, times(y, y)))};
      case sigmoid:  return {times(g, times(y, make(subtract, one, y)))};
      case erf:      return {times(g, erf_slope(a))};
      case sin:      return {times(g, make(cos, a))};
      case cos:      return {make(negate, times(g, make(sin, a)))};
      case pow:      return {times(g, slope_by_base(a, b)), times(g, slope_by_exponent(a, b, y))};
      case input: case constant: case sign: case less: case less_equal: case equal: case both:
      case either: case invert: case select: case min: case max: case floor: break;
    }
    // clang-format on
    return {};
  }

 private:
  int make(Operator op, int a, int b = -1, int c = -1) { return builder_.apply(op, a, b, c); }
  int number(double value) { return builder_.constant(value); }
  int times(int a, int b) { return product_of(builder_, a, b); }
  int is_zero(int a) { return make(equal, a, number(0)); }

  int erf_slope(int x) {
    return times(number(2 * std::numbers::inv_sqrtpi), make(exp, make(negate, times(x, x))));
  }

  int slope_by_base(int base, int exponent) {
    const Node node = builder_.node(exponent);
    if (node.op == constant && node.value != 0) {
      return times(exponent, make(pow, base, number(node.value - 1)));
    }
    const int slope = times(exponent, make(pow, base, make(subtract, exponent, number(1))));
    return make(select, is_zero(exponent), number(0), slope);
  }

  int slope_by_exponent(int base, int exponent, int power) {
    const int is_flat = make(both, is_zero(base), make(less_equal, number(0), exponent));
    return make(select, is_flat, number(0), times(power, make(log, base)));
  }

  ExpressionBuilder& builder_;
};

// Where min or max does not take operand `index`.
int loses(ExpressionBuilder& builder, const Node& node, int index) {
  using enum Operator;
  const int own = node.operands[index];
  const int other = node.operands[1 - index];
  return node.op == max ? builder.apply(less, own, other) : builder.apply(less, other, own);
}

// What each operand of min or max gets of `g` unless it loses: half in a tie.
int share_of(ExpressionBuilder& builder, const Node& node, int g) {
  using enum Operator;
  const int is_tie = builder.apply(equal, node.operands[0], node.operands[1]);
  return builder.apply(select, is_tie, builder.apply(multiply, g, builder.constant(0.5)), g);
}

}  // namespace

int tangent_of(ExpressionBuilder& builder, int node, std::array<int, 3> tangents) {
  using enum Operator;
  const Node self = builder.node(node);
  const int zero = builder.constant(0);
  if (self.op == select) {
    if (tangents[1] == vanishes && tangents[2] == vanishes) return vanishes;
    const auto or_zero = [&](int tangent) { return tangent == vanishes ? zero : tangent; };
    return builder.apply(select, self.operands[0], or_zero(tangents[1]), or_zero(tangents[2]));
  }
  int sum = vanishes;
  for (int index = 0; index < 2; ++index) {
    const int g = tangents.at(static_cast<std::size_t>(index));
    if (g == vanishes) continue;
    int term = vanishes;
    if (self.op == min || self.op == max) {
      const int share = share_of(builder, self, g);
      term = builder.apply(select, loses(builder, self, index), zero, share);
    } else if (const std::vector terms = ChainRule(builder).terms(self, node, g); !terms.empty()) {
      term = terms[static_cast<std::size_t>(index)];
    }
    sum = sum == vanishes ? term : sum_of(builder, sum, term);
  }
  return sum;
}

// Operands that no variable reaches get terms too, which nothing reads.
void Adjoints::propagate(int node) {
  const std::optional adjoint = sum_of_terms(node);
  if (!adjoint) return;
  const Node self = builder_.node(node);
  const auto [a, b, c] = self.operands;
  const auto [g, where] = *adjoint;
  if (self.op == Operator::select) {
    add(b, {g, within(where, a)});
    add(c, {g, within(where, builder_.apply(Operator::invert, a))});
  } else if (self.op == Operator::min || self.op == Operator::max) {
    const int share = share_of(builder_, self, g);
    const std::array lost{loses(builder_, self, 0), loses(builder_, self, 1)};
    add(a, {share, within(where, builder_.apply(Operator::invert, lost[0]))});
    add(b, {share, within(where, builder_.apply(Operator::invert, lost[1]))});
  } else {
    const std::vector terms = ChainRule(builder_).terms(self, node, g);
    for (std::size_t i = 0; i < terms.size(); ++i) add(self.operands[i], {terms[i], where});
  }
}

int Adjoints::total(int node) {
  const std::optional adjoint = sum_of_terms(node);
  return adjoint ? masked(*adjoint) : vanishes;
}

// Terms under one mask are summed as they come.
void Adjoints::add(int node, Term term) {
  const auto [entry, is_new] = terms_[node].try_emplace(term.where, term.value);
  if (!is_new) entry->second = sum_of(builder_, entry->second, term.value);
}

int Adjoints::masked(Term term) {
  if (term.where == always) return term.value;
  return builder_.apply(Operator::select, term.where, term.value, builder_.constant(0));
}

int Adjoints::within(int where, int mask) {
  return where == always ? mask : builder_.apply(Operator::both, where, mask);
}

std::optional<Adjoints::Term> Adjoints::sum_of_terms(int node) {
  std::optional<Term> sum;
  for (const auto& [where, value] : terms_[node]) {
    if (!sum) {
      sum = {value, where};
    } else if (sum->where != always && builder_.apply(Operator::invert, sum->where) == where) {
      sum = {builder_.apply(Operator::select, sum->where, sum->value, value), always};
    } else {
      const int so_far = masked(*sum);
      sum = {builder_.apply(Operator::add, so_far, masked({value, where})),
             sum->where == always ? always : builder_.apply(Operator::either, sum->where, where)};
    }
  }
  return sum;
}

Expression with_derivatives(const Expression& f, int variable_count) {
  ExpressionBuilder builder;
  const int result = builder.call(f).at(static_cast<std::size_t>(f.outputs.at(0)));
  Adjoints adjoints(builder);
  adjoints.add(result, builder.constant(1));
  for (int node = result; node >= 0; --node) adjoints.propagate(node);
  std::vector outputs{result};
  for (int i = 0; i < variable_count; ++i) {
    const int total = adjoints.total(builder.input(i));
    outputs.push_back(total == vanishes ? builder.constant(0) : total);
  }
  return builder.finish(f.input_count, outputs);
}

}  // namespace kinglet::detail
