#include "tests/support/networks.hpp"

#include <cstdlib>
#include <kinglet/activations.hpp>
#include <utility>

namespace kinglet::test {

MaybeActivation relu() { return detail::trace_activation(Relu{}); }
MaybeActivation hyperbolic() { return detail::trace_activation(Tanh{}); }
MaybeActivation logistic() { return detail::trace_activation(Sigmoid{}); }
MaybeActivation swish() {
  return detail::trace_activation([](auto x) { return x * sigmoid(1.702 * x); });
}

std::vector<MaybeActivation> every_activation_path() {
  return {std::nullopt, relu(), hyperbolic(), logistic(), swish()};
}

detail::LossPlan squared_error() { return detail::workload("tiny").loss; }

detail::LayerDescription dense(int outputs, MaybeActivation activation) {
  return {detail::DenseSpec{.outputs = outputs}, std::move(activation)};
}

detail::LayerDescription conv(int channels, detail::Sliding sliding, MaybeActivation activation,
                              int groups) {
  return {detail::ConvSpec{.channels = channels, .sliding = sliding, .groups = groups},
          std::move(activation)};
}

detail::LayerDescription max_pool(detail::Sliding sliding, bool ceil_mode) {
  return {detail::MaxPoolSpec{.sliding = sliding, .ceil_mode = ceil_mode}};
}

detail::LayerDescription flatten() { return {detail::FlattenSpec{}}; }

detail::LayerDescription apply(MaybeActivation activation) {
  return {detail::ApplySpec{}, std::move(activation)};
}

bool sweeps_are_sampled() { return std::getenv("KINGLET_TEST_SAMPLED") != nullptr; }

}  // namespace kinglet::test
