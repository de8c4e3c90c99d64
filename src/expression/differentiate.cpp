#include "src/expression/differentiate.hpp"

#include <cstddef>
#include <map>
#include <numbers>
#include <optional>
#include <vector>

#include "src/expression/builder.hpp"

namespace kinglet::detail {
namespace {

using enum Operator;

constexpr int always = -1;

// The derivative of the result by one node. It counts only in the lanes of the mask `where`;
// the others lie behind a branch not taken and may hold anything. Masking them at the end, rather
// than multiplying through by zero, is what keeps their NaNs out.
struct Adjoint {
  int value;
  int where;
};

class ReversePass {
 public:
  explicit ReversePass(const Expression& f) : input_count_(f.input_count) {
    std::vector<int> copies;
    const auto copy = [&](int index) {
      return index < 0 ? index : copies[static_cast<std::size_t>(index)];
    };
    for (const Node& node : f.nodes) {
      const int* from = node.operands;
      copies.push_back(node.op == input ? builder_.input(from[0])
                       : node.op == constant
                           ? number(node.value)
                           : make(node.op, copy(from[0]), copy(from[1]), copy(from[2])));
    }
    result_ = copy(f.outputs.at(0));
  }

  Expression run(int variable_count) {
    add_term(result_, {number(1), always});
    for (int index = result_; index >= 0; --index) {
      if (const std::optional adjoint = total(index)) propagate(index, *adjoint);
    }
    std::vector outputs{result_};
    for (int i = 0; i < variable_count; ++i) {
      const std::optional adjoint = total(builder_.input(i));
      outputs.push_back(adjoint ? masked(*adjoint) : number(0));
    }
    return builder_.finish(input_count_, outputs);
  }

 private:
  int make(Operator op, int a, int b = -1, int c = -1) { return builder_.apply(op, a, b, c); }
  int number(double value) { return builder_.constant(value); }
  int times(int a, int b) { return make(multiply, a, b); }
  int is_zero(int a) { return make(equal, a, number(0)); }
  int within(int where, int mask) { return where == always ? mask : make(both, where, mask); }

  int masked(Adjoint term) {
    return term.where == always ? term.value : make(select, term.where, term.value, number(0));
  }

  // Terms under one mask are summed as they come.
  void add_term(int index, Adjoint term) {
    const auto [entry, is_new] = terms_[index].try_emplace(term.where, term.value);
    if (!is_new) entry->second = make(add, entry->second, term.value);
  }

  Adjoint sum(Adjoint a, Adjoint b) {
    if (a.where != always && make(invert, a.where) == b.where) {
      return {make(select, a.where, a.value, b.value), always};
    }
    const bool everywhere = a.where == always || b.where == always;
    return {make(add, masked(a), masked(b)), everywhere ? always : make(either, a.where, b.where)};
  }

  std::optional<Adjoint> total(int index) {
    std::optional<Adjoint> result;
    for (const auto& [where, value] : terms_[index]) {
      const Adjoint term{value, where};
      result = result ? sum(*result, term) : term;
    }
    return result;
  }

  // Operands that no variable reaches get terms too, which nothing reads and `finish` drops.
  void propagate(int y, Adjoint adjoint) {
    const Node node = builder_.node(y);
    const auto [a, b, c] = node.operands;
    const auto [g, where] = adjoint;
    if (node.op == select) {
      add_term(b, {g, within(where, a)});
      add_term(c, {g, within(where, make(invert, a))});
    } else if (node.op == min || node.op == max) {
      const int share = make(select, make(equal, a, b), times(g, number(0.5)), g);
      const int a_loses = node.op == max ? make(less, a, b) : make(less, b, a);
      const int b_loses = node.op == max ? make(less, b, a) : make(less, a, b);
      add_term(a, {share, within(where, make(invert, a_loses))});
      add_term(b, {share, within(where, make(invert, b_loses))});
    } else {
      const std::vector terms = chain_rule(node, y, g);
      for (std::size_t i = 0; i < terms.size(); ++i) add_term(node.operands[i], {terms[i], where});
    }
  }

  // `g` times the derivative of `y` by each operand.
  std::vector<int> chain_rule(const Node& node, int y, int g) {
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
      case either: case invert: case select: case min: case max: break;
    }
    // clang-format on
    return {};
  }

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

  ExpressionBuilder builder_;
  std::map<int, std::map<int, int>> terms_;  // node -> mask -> sum of the terms under that mask
  int input_count_;
  int result_ = -1;
};

}  // namespace

Expression with_derivatives(const Expression& f, int variable_count) {
  return ReversePass(f).run(variable_count);
}

}  // namespace kinglet::detail
