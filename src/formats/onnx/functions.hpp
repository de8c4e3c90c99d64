#pragma once

// What the converter needs to know of traced expressions.

#include <kinglet/detail/expression.hpp>
#include <span>

#include "src/expression/builder.hpp"

namespace kinglet::detail {

bool gives_condition(Operator op);

// The node itself, or 1 and 0 for a condition.
int as_number(ExpressionBuilder& builder, int node);

// The node for `function` of these nodes. Conditions and numbers are turned into each other where
// an operator needs it, since a graph holds booleans as numbers too.
int call_converting(ExpressionBuilder& builder, const Expression& function,
                    std::span<const int> arguments);

// An operator other than `input` and `constant` on numbers. A condition is 1 or 0.
double compute(Operator op, std::span<const double, 3> operands);

// The built-in activation that `function` spells out, or else `function` itself. Constants count as
// equal if they agree in 6 decimal digits, or for `is_double` in 12.
Expression as_built_in(const Expression& function, bool is_double);

}  // namespace kinglet::detail
