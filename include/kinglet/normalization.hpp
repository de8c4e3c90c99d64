#pragma once

#include <cstddef>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/losses.hpp>
#include <kinglet/model.hpp>
#include <type_traits>
#include <vector>

namespace kinglet {
namespace detail {

// With targets, it returns the scale of each output.
template <class T>
std::vector<double> standardize(const ModelCore<T>& model, const Values<T>& x,
                                const Values<T>* y = nullptr);

struct ScaledSquaredError {
  std::vector<double> scales;

  auto operator()(const auto& output, const auto& target) const {
    const auto term = [&](std::size_t i) {
      return pow((output[i] - target[i]) * (1 / scales[i]), 2);
    };
    auto sum = term(0);
    for (std::size_t i = 1; i < scales.size(); ++i) sum = sum + term(i);
    return sum / static_cast<double>(scales.size());
  }
};

}  // namespace detail

/// Sets each Normalize of the model so that, over the samples `x`, each of its channels comes out
/// with mean 0 and variance 1. A channel that is constant, within rounding, is only shifted.
template <Network Net, detail::Precision T>
void set_normalization(Model<Net, T>& model, const std::type_identity_t<detail::Values<T>>& x) {
  detail::standardize(detail::Access::core(model), x);
}

/// The same for a regression whose last layer is a Normalize. That one does the reverse: it turns
/// mean 0 and variance 1 into those of the targets `y`, so the model predicts in their units.
/// Returns a loss for a Trainer: the mean squared error, each in its target's standard deviations.
template <Network Net, detail::Precision T>
detail::SampleFunctor<Net::output_size, detail::ScaledSquaredError> set_normalization(
    Model<Net, T>& model, const std::type_identity_t<detail::Values<T>>& x,
    const std::type_identity_t<detail::Values<T>>& y) {
  return {{detail::standardize(detail::Access::core(model), x, &y)}};
}

}  // namespace kinglet
