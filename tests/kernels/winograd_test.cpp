#include "src/graph/winograd.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "src/graph/make_plan.hpp"
#include "src/model/make_executor.hpp"
#include "src/schedule/schedule.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::NetworkDescription;

// The side of the blocks of each Conv that Winograd's method computes.
std::vector<int> steps_in(const NetworkDescription& network, std::size_t samples) {
  detail::Machine machine{8, 2, 6, 3, 1, 4};
  machine.winograd_samples = detail::Machine::about(samples);
  const detail::Plan plan = detail::make_plan(network);
  std::vector<int> steps;
  for (const auto& operation : graph_for(plan, std::nullopt, {}, machine).operations) {
    if (const auto* input = operation.as<detail::op::WinogradInput>()) {
      steps.push_back(input->winograd.step);
    }
  }
  return steps;
}

void check_points(const NetworkDescription& network, std::size_t samples,
                  const std::vector<int>& steps) {
  EXPECT_EQ(steps_in(network, samples), steps);
  const Comparison comparison(network, squared_error(), samples);
  for (const int threads : {1, 3}) comparison.check_gradient(cpu_backends(threads));
}

detail::LayerDescription three(int channels, detail::PerAxis before, detail::PerAxis after,
                               MaybeActivation activation = {}) {
  return conv(channels, {3, 1, 1, before, after}, std::move(activation));
}

// The first layer gives the second an input gradient to find, through a gate.
TEST(HeavyWinograd, TakesAnyImageAndPadding) {
  check_points({{1, 7, 8}, {conv(19, {}, hyperbolic()), three(21, 1, 1)}}, 9, {4});
  check_points({{1, 5, 11}, {conv(25, {}, swish()), three(23, {0, 3}, {4, 0}, logistic())}}, 3,
               {4});
  check_points({{1, 4, 4}, {conv(45, {}, hyperbolic()), three(47, 0, 0)}}, 35, {2});
  check_points({{1, 2, 6}, {conv(47, {}, logistic()), three(46, 1, 1, hyperbolic())}}, 7, {2});
}

TEST(HeavyWinograd, GoesWithSpacedPlanesOtherPaddingAndNoBias) {
  detail::LayerDescription reflecting = three(20, 1, 1);
  std::get<detail::ConvSpec>(reflecting.spec).fill = detail::Fill::reflect;
  std::get<detail::ConvSpec>(reflecting.spec).has_bias = false;
  const NetworkDescription network{
      {1, 8, 8},
      {conv(20, {}), residual({three(20, 1, 1, relu()), reflecting}), {GlobalAvgPool::spec}}};
  EXPECT_EQ(steps_in(network, 5), (std::vector{4, 4}));
  Comparison(network, squared_error(), 5).check(cpu_backends(2));
}

TEST(HeavyWinograd, TrainsBesideBatchNormAndWhenFrozen) {
  const NetworkDescription network{
      {1, 8, 8}, {conv(18, {}), three(18, 1, 1), batch_norm(hyperbolic()), three(18, 1, 1)}};
  EXPECT_EQ(steps_in(network, 4), (std::vector{4, 4}));
  const Comparison comparison(network, squared_error(), 7);
  comparison.check_training(cpu_backends(2), 4);
  comparison.check_training(cpu_backends(), 4, {36, 36 + 18 * (9 * 18 + 1), true});
}

TEST(Winograd, IsChosenOnlyWhereItPays) {
  EXPECT_TRUE(steps_in({{3, 32, 32}, {three(64, 1, 1)}}, 64).empty());
  EXPECT_TRUE(steps_in({{64, 3, 3}, {three(64, 0, 0)}}, 64).empty());
  EXPECT_TRUE(steps_in({{64, 9, 9}, {conv(64, {3, 2})}}, 64).empty());
  EXPECT_TRUE(steps_in({{64, 9, 9}, {conv(64, {3}, {}, 2)}}, 64).empty());
  EXPECT_EQ(steps_in({{64, 6, 6}, {three(64, 0, 0), three(32, 0, 0)}}, 256), (std::vector{4, 2}));
}

TEST(Winograd, WidensATileOnlyWhileThatStaysSmall) {
  detail::Machine machine{8, 2, 6, 3, 1, 4};
  machine.winograd_samples = 256;
  const auto panels_for = [&](int side) {
    const detail::Plan plan =
        detail::make_plan({{32, side, side}, {avg_pool({side / 4, side / 4}), three(32, 1, 1)}});
    return make_schedule(plan, squared_error(), detail::training_passes, machine).tile_panels;
  };
  EXPECT_EQ(panels_for(4), 8);
  EXPECT_EQ(panels_for(64), 1);
}

TEST(Winograd, CanBeRuledOutAndStopsAtAnInfinity) {
  const detail::Plan plan = detail::make_plan({{20, 8, 8}, {three(20, 1, 1, relu())}});
  detail::SyntheticProblem<float> data(plan, squared_error(), 64);
  const auto fast = detail::make_executor<float>(plan, squared_error(), {});
  const auto direct =
      detail::make_executor<float>(plan, squared_error(), {.direct_convolution = true});
  std::vector<float> by_points(plan.parameter_count);
  std::vector<float> by_sums(plan.parameter_count);
  fast->gradient(data.parameters.data(), data.batch(), by_points.data());
  direct->gradient(data.parameters.data(), data.batch(), by_sums.data());
  EXPECT_NE(by_points, by_sums);
  // A backward pass with no loss always takes the direct sum.
  std::vector<float> outputs(64 * std::size_t(plan.output_size));
  direct->forward(data.parameters.data(), data.batch(), outputs.data());
  const auto scale = static_cast<float>(2.0 / static_cast<double>(outputs.size()));
  for (std::size_t i = 0; float& output : outputs) output = (output - data.targets[i++]) * scale;
  detail::Batch<float> backward = data.batch();
  backward.targets = outputs.data();
  detail::make_executor<float>(plan, std::nullopt, {})
      ->backward(data.parameters.data(), backward, {by_points.data()});
  EXPECT_EQ(by_points, by_sums);

  data.inputs[77] = -INFINITY;
  detail::OptimizerState<float> state(plan.parameter_count);
  detail::Step step{{.learning_rate = 0.1, .is_sgd = true}};
  const auto before = data.parameters;
  EXPECT_EQ(fast->train(data.parameters.data(), state, data.batch(), 64, {&step, 1}), 0U);
  EXPECT_EQ(data.parameters, before);
}

}  // namespace
}  // namespace kinglet::test
