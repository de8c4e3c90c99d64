// What only a CPU does, and only at some shapes. Each test checks that its shapes bring that about.

#include <gtest/gtest.h>

#include <algorithm>
#include <kinglet/kinglet.hpp>

#include "src/graph/make_plan.hpp"
#include "src/runtime/cpu/cpu_executor.hpp"
#include "src/runtime/cpu/runner_cache.hpp"
#include "src/schedule/spacing.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::InstructionSet;
using detail::KernelId;
using detail::NetworkDescription;

// The blocks of AVX2, NEON and AVX-512 in float. Narrower ones choose otherwise.
constexpr detail::Machine machines[] = {
    {8, 2, 6, 3, 1, 4}, {4, 4, 6, 6, 1, 4}, {16, 4, 6, 6, 2, 4}};

void expect_launch(const NetworkDescription& network, KernelId kernel) {
  const auto is_kernel = [&](const detail::Launch& launch) {
    const auto* call = std::get_if<detail::KernelCall>(&launch.call);
    return call != nullptr && call->kernel == kernel;
  };
  const detail::Passes all{.loss = true, .parameter_gradient = true, .input_gradient = true};
  for (const detail::Machine& machine : machines) {
    const detail::Schedule schedule =
        make_schedule(detail::make_plan(network), squared_error(), all, machine);
    EXPECT_TRUE(std::ranges::any_of(schedule.launches, is_kernel)) << machine.lanes << " lanes";
  }
}

void check(const NetworkDescription& network, std::size_t samples) {
  const Comparison comparison(network, squared_error(), sweeps_are_sampled() ? 3 : samples);
  comparison.check(cpu_backends());
  if (!sweeps_are_sampled()) comparison.check(cpu_backends(5));
}

TEST(Variants, PackedWeights) {
  for (const NetworkDescription& network :
       {NetworkDescription{{31}, {apply(relu()), dense(301)}},
        {{34, 3, 4}, {conv(126, {.kernel = 3, .stride = 2, .pad_after = 1}, {}, 2)}}}) {
    expect_launch(network, KernelId::PackWeights);
    check(network, 67);
  }
}

TEST(Variants, ScatteredInputGradient) {
  for (const MaybeActivation& gate : {MaybeActivation{}, relu(), hyperbolic()}) {
    for (const int groups : {1, 2}) {
      const auto layer = conv(9 * groups, {{3, 2}, {2, 1}, {1, 2}}, {}, groups);
      NetworkDescription network{{3 * groups, 8, 5}, {layer}};
      if (gate) network.layers.insert(network.layers.begin(), apply(gate));
      expect_launch(network, KernelId::ScatteredProduct);
      check(network, 67);
    }
  }
}

TEST(Variants, BothWeightGradientsShareALayer) {
  const NetworkDescription network{{257}, {dense(126)}};
  expect_launch(network, KernelId::TransposedWeightGradient);
  expect_launch(network, KernelId::WeightGradient);
  check(network, 131);
}

// Images of 64 positions or a multiple would fall into few sets of the cache.
TEST(Variants, SpacedPlanes) {
  const auto widen = conv(20, {}, relu());
  for (const NetworkDescription& network :
       {NetworkDescription{{20, 8, 8}, {conv(3, {.kernel = 3})}},
        {{2, 8, 8}, {widen}},
        {{2, 8, 8}, {widen, max_pool({2, 2}), flatten(), dense(2)}},
        {{2, 8, 8}, {widen, avg_pool({2, 2})}},
        {{2, 8, 8}, {widen, conv(20, {3, 1, 1, 1, 1}, swish()), dropout(0.5)}},
        {{20, 64}, {residual({conv(20, {}, hyperbolic())})}}}) {
    for (const detail::Machine& machine : machines) {
      detail::Graph graph = detail::make_plan(network).graph;
      space_planes(graph, machine);
      EXPECT_TRUE(std::ranges::any_of(graph.values, &detail::Value::gap));
    }
    check(network, 5);
  }
}

// Only scheduled: a panel of it takes gigabytes.
TEST(HeavyVariants, ANetworkNearTheLimitGoesWithoutWidePanelsAndCopies) {
  const InstructionSet set = detail::supported_instruction_sets().back();
  const int width = std::min(16, detail::kernel_table<float>(set).machine.panel_width());
  const int side = 512;
  const int channels = (1 << 30) / width / (side * side) * 3 / 4;
  const NetworkDescription network{
      {1, side, side}, {conv(channels, {}, relu()), {GlobalAvgPool::spec}, flatten(), dense(2)}};
  detail::RunnerCache<float> runners(detail::make_plan(network), squared_error());
  EXPECT_EQ(runners.get({detail::training_passes, set}).panel_samples(), width);
}

TEST(Variants, ASmallBatchLeavesAvx512ForAvx2) {
  if (detail::supported_instruction_sets().back() != InstructionSet::avx512) {
    GTEST_SKIP() << "this processor has no AVX-512";
  }
  const detail::Plan flat = detail::make_plan({{5}, {dense(3)}});
  const std::optional<detail::LossPlan> none;
  detail::VariantChooser<float> in_float(flat, none, {.set = InstructionSet::avx512});
  detail::VariantChooser<double> in_double(flat, none, {.set = InstructionSet::avx512});
  EXPECT_EQ(in_float.choose({}, 32).set, InstructionSet::avx2);
  EXPECT_EQ(in_float.choose({}, 33).set, InstructionSet::avx512);
  EXPECT_EQ(in_double.choose({}, 17).set, InstructionSet::avx512);

  // The last batch is short, so one executor changes between the two.
  const auto make = [](const detail::Plan& plan, const std::optional<detail::LossPlan>& loss) {
    return detail::make_cpu_executor<float>(plan, loss, {.set = InstructionSet::avx512});
  };
  Comparison({{31}, {dense(31, hyperbolic()), dense(301)}}, squared_error(), 75)
      .check_training({{"both", make, {}}}, 70);
}

}  // namespace
}  // namespace kinglet::test
