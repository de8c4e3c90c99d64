#pragma once

#include <kinglet/detail/expression.hpp>

namespace kinglet::detail {

bool is_relu(const Expression& function);

}  // namespace kinglet::detail
