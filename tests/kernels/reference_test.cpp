// Everything else is judged by the reference, so the reference is judged by finite differences.

#include "tests/support/reference.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

void expect_finite_differences(const detail::NetworkDescription& network,
                               const detail::LossPlan& loss, bool is_training = false) {
  const Comparison comparison(network, loss, 3);
  Values parameters = comparison.parameters();
  Values inputs = comparison.inputs();
  // Well inside the margin that the samples keep from kinks. Rounding then costs 1e-16 / step.
  constexpr double step = 1e-7;
  const auto slopes_by = [&](Values& variables) {
    Values slopes;
    for (double& variable : variables) {
      const double kept = variable;
      const auto loss_at = [&](double value) {
        variable = value;
        return reference_batch(comparison.plan(), loss, parameters, inputs, comparison.targets(),
                               {.is_training = is_training})
            .loss;
      };
      slopes.push_back((loss_at(kept + step) - loss_at(kept - step)) / (2 * step));
      variable = kept;
    }
    return slopes;
  };
  const ReferenceResult& expected =
      is_training ? comparison.expected_in_training() : comparison.expected();
  EXPECT_GT(largest_magnitude(expected.input_gradient), 1e-3);
  EXPECT_TRUE(all_near(expected.parameter_gradient,
                       to_values(slopes_by(parameters), comparison.plan().parameter_count), 1e-7));
  EXPECT_TRUE(all_near(expected.input_gradient, slopes_by(inputs), 1e-7));
}

TEST(Reference, DenseWithEachActivationAndLoss) {
  for (const MaybeActivation& activation : every_activation_path()) {
    const detail::NetworkDescription network{{3}, {dense(5, activation), dense(4)}};
    expect_finite_differences(network, squared_error());
    expect_finite_differences(network, detail::CrossEntropyPlan{});
  }
}

TEST(Reference, ConvAndPoolWithEveryOption) {
  const detail::Sliding sliding{
      .kernel = {2, 3}, .stride = {1, 2}, .dilation = {2, 1}, .pad_before = 1, .pad_after = {0, 2}};
  const detail::Sliding pool{.kernel = 3, .stride = 2, .pad_before = 1, .pad_after = 1};
  expect_finite_differences(
      {{2, 5, 6}, {conv(4, sliding, relu(), 2), max_pool(pool, true), flatten(), dense(2)}},
      squared_error());
  expect_finite_differences({{2, 7}, {conv(3, {.kernel = 2}), apply(swish())}}, squared_error());
}

TEST(Reference, EveryKindOfLayer) {
  for (const detail::LayerDescription& layer : every_kind_of_layer()) {
    if (std::holds_alternative<detail::ConstantSpec>(layer.spec)) continue;  // it has no gradient
    expect_finite_differences({{4, 3}, {layer}}, squared_error());
  }
  const auto inner = residual({dense(3, hyperbolic())});
  expect_finite_differences({{4}, {residual({dense(3), inner, dense(4, swish())}), dense(2)}},
                            squared_error());
}

TEST(Reference, BranchesAndTheStatisticsOfABatch) {
  for (const detail::Workload& sampler : detail::layer_samplers()) {
    if (sampler.name.ends_with("branches")) {
      expect_finite_differences(sampler.network, sampler.loss, true);
    }
  }
}

TEST(Reference, ComparisonsRejectNanAndWrongSizes) {
  EXPECT_TRUE(all_near({1, 2}, {1, 2.5}, 0.5));
  EXPECT_FALSE(all_near({1, 2}, {1, 2.6}, 0.5));
  EXPECT_FALSE(all_near({std::nan("")}, {1}, 1e30));
  EXPECT_FALSE(all_near({1}, {1, 1}, 1));
}

}  // namespace
}  // namespace kinglet::test
