// What is scheduled for a network, and in how much memory.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <kinglet/detail/graph/arena.hpp>

#include "src/graph/make_plan.hpp"
#include "src/schedule/memory.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::KernelId;
using detail::NetworkDescription;
using detail::Pass;
using detail::Passes;
using testing::ElementsAre;

constexpr detail::Machine avx2{8, 2, 6, 3, 1, 4};

int features_for(const NetworkDescription& network, Passes passes = {}) {
  const detail::Plan plan = detail::make_plan(network);
  return plan_memory(graph_for(plan, squared_error(), passes, avx2), avx2).features;
}

NetworkDescription stack_of(std::size_t count, const detail::LayerDescription& layer) {
  return {{64}, std::vector(count, layer)};
}

std::vector<int> layers_in(const detail::Schedule& schedule, Pass pass) {
  std::vector<int> layers;
  for (const detail::Launch& launch : schedule.launches) {
    if (launch.pass != pass || (!layers.empty() && layers.back() == launch.layer)) continue;
    layers.push_back(launch.layer);
  }
  return layers;
}

TEST(Memory, InferenceHoldsOnlyLiveValues) {
  EXPECT_EQ(features_for(stack_of(20, dense(64, hyperbolic()))), 2 * 64);
  EXPECT_EQ(features_for(stack_of(20, residual({dense(64, relu()), dense(64)}))), 3 * 64);
}

TEST(Memory, AGradientTakesThePlaceOfItsValue) {
  // The input, each layer's output and the targets; then the samples' weights and the totals.
  EXPECT_EQ(features_for(stack_of(20, dense(64, hyperbolic())), detail::training_passes),
            22 * 64 + 2);
}

TEST(Memory, NothingSplitsThePlaceOfALargeValueBeforeItsGradientComes) {
  const detail::Plan plan =
      detail::make_plan({{1, 99, 99}, {conv(9, {}, relu()), {GlobalAvgPool::spec}}});
  for (const detail::LossPlan& loss : {squared_error(), {detail::CrossEntropyPlan{}}}) {
    const detail::Graph graph = graph_for(plan, loss, detail::training_passes, avx2);
    EXPECT_LE(plan_memory(graph, avx2).features, 10 * 99 * 99 + 2 * 9 + 3);
  }
}

TEST(Memory, AnArenaJoinsItsGapsAndTakesTheTightest) {
  detail::Arena arena;
  for (const int size : {4, 4, 4, 3, 1}) arena.take(size);
  arena.give_back(0, 4);
  arena.give_back(12, 3);
  arena.give_back(4, 4);
  EXPECT_EQ(arena.take(3), 12);
  EXPECT_EQ(arena.take(2, 6), 6);
  EXPECT_EQ(arena.take(6, 2), 0);
  EXPECT_EQ(arena.take(1), 16);
  EXPECT_EQ(arena.size(), 17);
}

TEST(Pruning, FrozenLayersAtTheFrontHaveNoBackwardPass) {
  const detail::Plan plan = detail::make_plan(stack_of(4, dense(64, relu())));
  const int each = 65 * 64;
  const std::vector<detail::StoredRun> frozen{{0, each}, {2 * each, each}};
  Passes passes = detail::training_passes;
  passes.skips_frozen = true;
  const detail::Schedule schedule = make_schedule(plan, squared_error(), passes, avx2, frozen);
  EXPECT_THAT(layers_in(schedule, Pass::parameter_gradient), ElementsAre(4, 2));
  EXPECT_THAT(layers_in(schedule, Pass::input_gradient), ElementsAre(4, 3));
}

TEST(Pruning, FrozenLayersAtTheFrontKeepNoValues) {
  const detail::Plan plan = detail::make_plan(stack_of(20, dense(64, swish())));
  const std::vector<detail::StoredRun> frozen{{0, 19 * 65 * 64}};
  Passes passes = detail::training_passes;
  passes.skips_frozen = true;
  const detail::Graph graph = graph_for(plan, squared_error(), passes, avx2, frozen);
  // The last layer's input, output and derivative, and the targets.
  EXPECT_EQ(plan_memory(graph, avx2).features, 4 * 64 + 2);
}

TEST(Pruning, AnUnreadBranchIsNotRun) {
  const detail::Plan plan = detail::make_plan({{8}, {keep("x"), dense(5), recall("x"), dense(3)}});
  EXPECT_THAT(layers_in(make_schedule(plan, std::nullopt, {}, avx2), Pass::forward),
              ElementsAre(4));
}

TEST(Fusion, ABlockOfAResidualNetworkLeavesNoCopy) {
  const NetworkDescription network{
      {4, 5, 5},
      {conv(4, {}), batch_norm(), apply(relu()),
       add({block({conv(4, {}), batch_norm(), apply(relu()), conv(4, {})}), block({})}),
       apply(relu()), conv(2, {}, hyperbolic())}};
  const detail::Schedule schedule =
      make_schedule(detail::make_plan(network), squared_error(), detail::training_passes, avx2);
  ASSERT_FALSE(schedule.launches.empty());
  for (const detail::Launch& launch : schedule.launches) {
    const auto* call = std::get_if<detail::KernelCall>(&launch.call);
    EXPECT_TRUE(call == nullptr || call->kernel != KernelId::Copy) << "layer " << launch.layer;
  }
}

}  // namespace
}  // namespace kinglet::test
