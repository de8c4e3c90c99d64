#pragma once

#include <kinglet/detail/expression.hpp>
#include <variant>

namespace kinglet::detail {

// A function of (prediction, target), averaged over all elements.
struct ElementwiseLossPlan {
  Expression function;
};

// On logits and labels, averaged over samples.
struct CrossEntropyPlan {};

using LossPlan = std::variant<ElementwiseLossPlan, CrossEntropyPlan>;

}  // namespace kinglet::detail
