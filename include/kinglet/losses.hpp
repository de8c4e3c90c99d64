#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/detail/trace.hpp>
#include <optional>
#include <vector>

namespace kinglet {

/// The squared difference, averaged over all elements.
struct MeanSquaredError {
  auto operator()(auto prediction, auto target) const { return pow(prediction - target, 2); }
};

/// The absolute difference, averaged over all elements.
struct MeanAbsoluteError {
  auto operator()(auto prediction, auto target) const { return abs(prediction - target); }
};

/// Half the squared difference up to `delta`, and linear beyond; averaged over all elements.
struct Huber {
  double delta = 1;

  auto operator()(auto prediction, auto target) const {
    const auto error = prediction - target;  // with its sign, since abs has a kink at 0
    return select(abs(error) < delta, 0.5 * error * error, delta * (abs(error) - 0.5 * delta));
  }
};

/// Takes logits and targets from 0 to 1, and averages over all elements.
struct BinaryCrossEntropy {
  // Each branch is the whole loss, so the derivative at 0 needs no rule for a kink.
  auto operator()(auto logit, auto target) const {
    const auto is_positive = logit > 0;
    return select(is_positive, 1 - target, -target) * logit +
           log1p(exp(select(is_positive, -logit, logit)));
  }
};

/// Takes logits and labels counted from 0, and averages over samples.
struct CrossEntropy {
  double label_smoothing = 0;              ///< this share of each label is spread over all classes
  std::vector<double> class_weights = {};  ///< one for each class, or none
  /// Samples with this label count in neither loss nor accuracy, as with PyTorch's `ignore_index`.
  std::optional<std::int64_t> ignore_label = {};
};

namespace detail {

template <std::size_t TargetSize, class Functor>
struct SampleFunctor {
  static constexpr std::size_t target_size = TargetSize;
  Functor functor;
};

}  // namespace detail

/// A loss whose functor gets one sample's whole output and its `TargetSize` targets, as two
/// `std::array`s. Its results are averaged over samples.
template <std::size_t TargetSize, class Functor>
  requires(TargetSize > 0)
// NOLINTNEXTLINE(readability-identifier-naming): a class could not deduce Functor alone
detail::SampleFunctor<TargetSize, Functor> SampleLoss(Functor functor) {
  return {functor};
}

namespace detail {

template <class Loss>
inline constexpr bool takes_labels = std::derived_from<Loss, CrossEntropy>;

template <class Loss>
inline constexpr bool is_sample_loss = false;
template <std::size_t TargetSize, class Functor>
inline constexpr bool is_sample_loss<SampleFunctor<TargetSize, Functor>> = true;

// The first two are tried first: asking whether a generic functor takes two values compiles it.
template <class Type>
concept LossFunction = takes_labels<Type> || is_sample_loss<Type> || ElementwiseLoss<Type>;

void check_huber(double delta);

template <std::size_t OutputSize, std::size_t TargetSize, class Functor>
Expression trace_sample_loss(const Functor& functor) {
  return detail::trace(int{OutputSize + TargetSize}, [&](const Traced* inputs) -> Traced {
    std::array<Traced, OutputSize> output;
    std::array<Traced, TargetSize> target;
    for (Traced& value : output) value = *inputs++;
    for (Traced& value : target) value = *inputs++;
    return functor(output, target);
  });
}

// Only a SampleLoss needs the size of the network's output.
template <std::size_t OutputSize = 0, LossFunction Loss>
LossPlan plan_loss(const Loss& loss) {
  if constexpr (takes_labels<Loss>) {
    return CrossEntropyPlan{loss.label_smoothing, loss.class_weights, loss.ignore_label};
  } else if constexpr (is_sample_loss<Loss>) {
    return SampleLossPlan{detail::trace_sample_loss<OutputSize, Loss::target_size>(loss.functor),
                          int{Loss::target_size}};
  } else {
    if constexpr (std::derived_from<Loss, Huber>) check_huber(loss.delta);
    return ElementwiseLossPlan{detail::trace_loss(loss),
                               std::derived_from<Loss, BinaryCrossEntropy>};
  }
}

}  // namespace detail
}  // namespace kinglet
