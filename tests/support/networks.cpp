#include "tests/support/networks.hpp"

#include <cstdlib>
#include <kinglet/activations.hpp>
#include <utility>

#include "tests/support/custom_layers.hpp"

namespace kinglet::test {

MaybeActivation relu() { return detail::trace_activation(Relu{}); }
MaybeActivation leaky_relu() { return detail::trace_activation(LeakyRelu<0.3>{}); }
MaybeActivation relu6() { return detail::trace_activation(Relu6{}); }
MaybeActivation hyperbolic() { return detail::trace_activation(Tanh{}); }
MaybeActivation logistic() { return detail::trace_activation(Sigmoid{}); }
MaybeActivation swish() {
  return detail::trace_activation([](auto x) { return x * sigmoid(1.702 * x); });
}

std::vector<MaybeActivation> every_activation_path() {
  return {std::nullopt, relu(), leaky_relu(), relu6(), hyperbolic(), logistic(), swish()};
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

detail::LayerDescription avg_pool(detail::Sliding sliding, bool ceil_mode, bool counts_padding) {
  return {detail::AvgPoolSpec{sliding, ceil_mode, counts_padding}};
}

detail::LayerDescription dropout(double probability) { return {detail::DropoutSpec{probability}}; }

detail::LayerDescription residual(std::vector<detail::LayerDescription> body) {
  return {detail::ResidualSpec{}, {}, std::move(body)};
}

detail::LayerDescription flatten() { return {detail::FlattenSpec{}}; }

detail::LayerDescription apply(MaybeActivation activation) {
  return {detail::ApplySpec{}, std::move(activation)};
}

std::vector<detail::LayerDescription> every_kind_of_layer() {
  return {conv(7, {.kernel = 2}),
          conv(2, {.kernel = 2, .pad_before = 1}),
          max_pool({.kernel = 2}),
          avg_pool({.kernel = 2}),
          {GlobalAvgPool::spec},
          flatten(),
          {Permute<1, 0>::spec},
          dropout(0.5),
          {Softmax::spec},
          {LogSoftmax::spec},
          {LayerNorm::spec},
          {Normalize::spec},
          residual({conv(4, {})}),
          residual({apply(hyperbolic())}),
          {Custom<NeighbourProducts>::spec},
          {Custom<Reverse>::spec},
          apply(relu()),
          apply(leaky_relu()),
          apply(relu6()),
          apply(hyperbolic()),
          apply(swish())};
}

bool sweeps_are_sampled() { return std::getenv("KINGLET_TEST_SAMPLED") != nullptr; }

}  // namespace kinglet::test
