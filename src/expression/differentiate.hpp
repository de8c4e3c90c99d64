#pragma once

#include <kinglet/detail/expression.hpp>

namespace kinglet::detail {

// The outputs are the one output of `f`, then its derivative by each of the first `variable_count`
// inputs. docs/networks.md gives the conventions at kinks.
Expression with_derivatives(const Expression& f, int variable_count);

}  // namespace kinglet::detail
