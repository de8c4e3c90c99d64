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

detail::LayerDescription batch_norm(MaybeActivation activation) {
  return {detail::BatchNormSpec{}, std::move(activation)};
}

detail::LayerDescription block(std::vector<detail::LayerDescription> layers) {
  return {detail::BlockSpec{}, {}, std::move(layers)};
}

detail::LayerDescription add(std::vector<detail::LayerDescription> branches) {
  return {detail::AddSpec{}, {}, std::move(branches)};
}

detail::LayerDescription multiply(std::vector<detail::LayerDescription> branches) {
  return {detail::MultiplySpec{}, {}, std::move(branches)};
}

detail::LayerDescription concat(std::vector<detail::LayerDescription> branches) {
  return {detail::ConcatSpec{}, {}, std::move(branches)};
}

detail::LayerDescription combine(std::vector<detail::LayerDescription> branches) {
  const auto count = static_cast<int>(branches.size());
  const auto functor = [&](const detail::Traced* x) {
    if (count == 1) return x[0] * sigmoid(x[0]);
    return count == 2 ? x[0] * sigmoid(x[1]) - x[1] : x[0] + tanh(x[1]) * (x[2] - x[0]);
  };
  return {detail::CombineSpec{}, detail::trace(count, functor), std::move(branches)};
}

detail::LayerDescription slice(int begin, int end, int axis) {
  return {detail::SliceSpec{begin, end, axis}};
}

detail::LayerDescription keep(std::string_view name) { return {detail::KeepSpec{{name}}}; }
detail::LayerDescription recall(std::string_view name) { return {detail::RecallSpec{{name}}}; }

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
          apply(swish()),
          batch_norm(),
          {PRelu::spec},
          {ConvTranspose<3, 2, Stride<2>>::spec},
          {Padding<1, 0, Edge>::spec},
          {ReduceMax<0>::spec},
          {ReduceSum<1>::spec},
          {Lstm<3, InitialState>::spec},
          {Gru<2, LastStep, Bidirectional>::spec},
          {ConstantTensor<4, 4>::spec},
          slice(1, 3),
          concat({block({}), conv(2, {})}),
          multiply({block({}), conv(1, {})})};
}

bool sweeps_are_sampled() { return std::getenv("KINGLET_TEST_SAMPLED") != nullptr; }

}  // namespace kinglet::test
