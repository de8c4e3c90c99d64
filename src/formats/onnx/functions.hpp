#pragma once

// What the converter needs to know of traced expressions.

#include <kinglet/detail/expression.hpp>
#include <span>

namespace kinglet::detail {

bool gives_condition(Operator op);
bool takes_condition(Operator op, std::size_t operand);

// An operator other than `input` and `constant` on numbers. A condition is 1 or 0.
double compute(Operator op, std::span<const double, 3> operands);

// The built-in activation that `function` spells out, or else `function` itself. Constants count as
// equal if they agree in 6 decimal digits, or for `is_double` in 12.
Expression as_built_in(const Expression& function, bool is_double);

}  // namespace kinglet::detail
