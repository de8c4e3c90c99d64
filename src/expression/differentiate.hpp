#pragma once

#include <array>
#include <kinglet/detail/expression.hpp>
#include <map>
#include <optional>

#include "src/expression/builder.hpp"

// Symbolic derivatives. docs/networks.md gives the conventions at kinks.
namespace kinglet::detail {

// Stands for the node of a derivative that is zero whatever the values are.
inline constexpr int vanishes = -1;

// The outputs are the one output of `f`, then its derivative by each of the first `variable_count`
// inputs.
Expression with_derivatives(const Expression& f, int variable_count);

// Forward mode: the derivative of a node, from those of its operands.
int tangent_of(ExpressionBuilder& builder, int node, std::array<int, 3> tangents);

// Reverse mode: the derivative of a result by each node. Nodes take their turns from last to first.
class Adjoints {
 public:
  explicit Adjoints(ExpressionBuilder& builder) : builder_(builder) {}

  void add(int node, int term) { add(node, {term, always}); }
  // Gives the node's operands their terms.
  void propagate(int node);
  int total(int node);

 private:
  static constexpr int always = -1;

  // It counts only in the lanes of the mask `where`; the others lie behind a branch not taken and
  // may hold anything. Masking them at the end, rather than multiplying through by zero, is what
  // keeps their NaNs out.
  struct Term {
    int value;
    int where;
  };

  void add(int node, Term term);
  int masked(Term term);
  int within(int where, int mask);
  std::optional<Term> sum_of_terms(int node);

  ExpressionBuilder& builder_;
  std::map<int, std::map<int, int>> terms_;  // node -> mask -> sum of the terms under that mask
};

}  // namespace kinglet::detail
