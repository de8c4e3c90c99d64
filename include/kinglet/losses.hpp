#pragma once

#include <concepts>
#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/detail/trace.hpp>

namespace kinglet {

/// The squared difference, averaged over all elements.
struct MeanSquaredError {
  auto operator()(auto prediction, auto target) const { return pow(prediction - target, 2); }
};

/// Takes logits and labels counted from 0, and averages over samples.
struct CrossEntropy {};

namespace detail {

inline LossPlan plan_loss(const CrossEntropy& /*loss*/) { return CrossEntropyPlan{}; }

template <ElementwiseLoss Functor>
LossPlan plan_loss(const Functor& loss) {
  return ElementwiseLossPlan{detail::trace_loss(loss)};
}

template <class Type>
concept LossFunction = requires(const Type& loss) { detail::plan_loss(loss); };

template <class Loss>
inline constexpr bool takes_labels = std::derived_from<Loss, CrossEntropy>;

}  // namespace detail
}  // namespace kinglet
