#include <gtest/gtest.h>

#include <algorithm>
#include <kinglet/kinglet.hpp>

#include "src/cli/networks/workloads.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/make_executor.hpp"
#include "src/profile/synthetic.hpp"
#include "src/runtime/executor.hpp"
#include "src/runtime/gpu/source.hpp"
#include "tests/gpu/standin_control.hpp"

namespace kinglet::test {
namespace {

// Metal gets the same launches of the same kernels.
TEST(LaunchGeometry, LenetsHeavyLaunchesFillTheGpuAndTouchNeighbouringAddresses) {
  const FreshStandins standins;
  standins->settings.profile = true;
  const detail::Workload& lenet = detail::workload("lenet");
  const detail::Plan plan = detail::make_plan(lenet.network);
  const detail::SyntheticProblem<float> problem(plan, lenet.loss, 128);
  std::vector<float> gradient(plan.parameter_count);
  detail::make_executor<float>(plan, lenet.loss, {.device = Device::cuda})
      ->gradient(problem.parameters.data(), problem.batch(), gradient.data());

  std::uint64_t total = 0;
  for (const LaunchProfile& launch : standins->profile) total += launch.multiply_adds;
  // Forward, weight gradient and, after the first layer, input gradient, for each sample.
  constexpr std::uint64_t first_layer = 6 * 24 * 24 * 25;
  constexpr std::uint64_t other_layers = 16 * 8 * 8 * 150 + 256 * 120 + 120 * 84 + 84 * 10;
  constexpr std::uint64_t needed = 128 * (2 * first_layer + 3 * other_layers);
  ASSERT_GE(total, needed);

  // The share is of the work that is needed, since a block's spare rows would only dilute it.
  std::uint64_t checked = 0;
  for (const LaunchProfile& launch : standins->profile) {
    if (launch.multiply_adds <= needed / 20) continue;
    checked += launch.multiply_adds;
    EXPECT_GE(launch.working_warps, 256U) << launch.entry;
    EXPECT_GT(launch.accesses, 0U) << launch.entry;
    EXPECT_EQ(launch.scattered_accesses, 0U) << launch.entry;
  }
  EXPECT_GT(checked, total / 2);
}

TEST(LaunchGeometry, MetalsTilesShrinkUntilEachLaunchFitsACommandBuffer) {
  const detail::Plan plan =
      detail::make_plan(detail::describe<Chain<Input<1000>, Dense<1000, Relu>, Dense<1>>>());
  detail::Machine machine = detail::gpu_machine(sizeof(float), 100'000);
  const auto schedule = [&] {
    return make_schedule(plan, detail::plan_loss(MeanSquaredError{}), detail::training_passes,
                         machine);
  };
  const auto heaviest = [&] {
    const detail::GpuSource source = make_source(plan, schedule(), Device::metal, sizeof(float));
    return std::ranges::max(source.tile, {}, &detail::Dispatch::work).work;
  };
  EXPECT_GE(heaviest(), 2.0 * 1000 * 1000 * 16384);
  machine.gpu_tile_panels = metal_tile_panels(schedule());
  EXPECT_LE(heaviest(), 5e9);
  EXPECT_GT(heaviest(), 2.5e9);
}

}  // namespace
}  // namespace kinglet::test
