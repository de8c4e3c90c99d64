// Register blocks, split sums, and the launches in which a block of threads has a panel to itself.

#include <gmock/gmock.h>

#include <kinglet/kinglet.hpp>

#include "src/graph/make_plan.hpp"
#include "src/runtime/gpu/gpu_executor.hpp"
#include "src/runtime/gpu/source.hpp"
#include "tests/gpu/each_gpu.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using testing::HasSubstr;

template <class T>
ExecutorMaker<T> on(Device device) {
  return [device](const detail::Plan& plan, const std::optional<detail::LossPlan>& loss) {
    return detail::make_gpu_executor<T>(plan, loss, device);
  };
}

detail::GpuSource source_of(const detail::Plan& plan, std::size_t samples) {
  const detail::Schedule schedule = make_schedule(plan, squared_error(), detail::training_passes,
                                                  detail::gpu_machine(plan, 4, samples));
  return make_source(plan, schedule, Device::cuda, 4);
}

// Too large for one block, with no size that a register block or a split divides.
TEST(GpuBlocks, SplitSumsOfOddSizesAreRightAndFreeOfRaces) {
  const FreshStandins standins;
  standins->settings.find_races = true;
  const Comparison comparison(
      {{6, 4, 3},
       {conv(22, {.kernel = 2}, relu(), 2), conv(13, {.kernel = 2}, hyperbolic()), flatten(),
        dense(151, relu()), dense(85, relu()), dense(2)}},
      squared_error(), 70);
  const std::string text = source_of(comparison.plan(), 70).text;
  for (const char* kind : {"Rectify>(memory, SumWarpProducts", "Gate>(memory, SumWarpProducts",
                           "sum_splits<L>(memory", "_panels("}) {
    EXPECT_THAT(text, HasSubstr(kind));
  }
  comparison.check_gradient({{"cuda", on<float>(Device::cuda), nullptr}});
  standins->settings.find_races = false;
  comparison.check_gradient({{"metal", on<float>(Device::metal), nullptr}});
}

// More chunks than each warp of an update would add up itself.
TEST(GpuBlocks, ALargeUpdateSumsItsChunksOnce) {
  const detail::Plan plan = detail::make_plan({{2}, {dense(1)}});
  EXPECT_EQ(source_of(plan, 1).update_dispatches(1024).size(), 2U);
  EXPECT_EQ(source_of(plan, 1).update_dispatches(1025).size(), 3U);

  const FreshStandins standins;
  const detail::Plan wide = detail::make_plan({{512}, {dense(2)}});
  const auto step_on = [&](const ExecutorMaker<float>& make) {
    detail::SyntheticProblem<float> problem(wide, squared_error(), 3);
    detail::OptimizerState<float> state(wide.parameter_count);
    state.ranges.clear();
    for (std::size_t i = 0; i < wide.parameter_count; ++i) state.ranges.push_back({i, i + 1});
    detail::Step step{.rule = {.learning_rate = 1, .is_sgd = true, .max_norm = 0.01}};
    make(wide, squared_error())
        ->train(problem.parameters.data(), state, problem.batch(), 3, {&step, 1});
    return to_values(problem.parameters);
  };
  EXPECT_TRUE(
      all_near(step_on(on<float>(Device::cuda)), step_on(cpu_backends()[0].make_float), 1e-7));
  EXPECT_EQ(standins->counters.launches, 6U);
}

TEST(GpuBlocks, BranchesAndRecurrencesAreFreeOfRaces) {
  const FreshStandins standins;
  standins->settings.find_races = true;
  for (const detail::Workload& sampler : detail::layer_samplers()) {
    if (!sampler.name.ends_with("branches") && sampler.name != "recurrent") continue;
    SCOPED_TRACE(sampler.name);
    Comparison(sampler.network, sampler.loss, 33)
        .check_gradient({{"cuda", on<float>(Device::cuda), nullptr}});
  }
}

// Each layer has work for several warps, so no barrier is spare.
TEST(GpuBlocks, ASmallNetworkTakesOneLaunchAndNeedsEachOfItsBarriers) {
  const FreshStandins standins;
  standins->settings.find_races = true;
  const detail::Plan plan =
      detail::make_plan({{3}, {dense(40, hyperbolic()), dense(40, relu()), dense(40)}});
  const detail::SyntheticProblem<float> problem(plan, squared_error(), 5);
  const auto find_gradient = [&] {
    std::vector<float> gradient(plan.parameter_count);
    on<float>(Device::cuda)(plan, squared_error())
        ->gradient(problem.parameters.data(), problem.batch(), gradient.data());
  };
  find_gradient();
  EXPECT_EQ(standins->counters.launches, 3U);  // with those that begin and end a tile
  const auto barriers = static_cast<int>(standins->counters.barriers);
  EXPECT_GE(barriers, 7);
  for (int barrier = 0; barrier < barriers; ++barrier) {
    standins->settings.skipped_barrier = barrier;
    EXPECT_THAT(error_from(find_gradient), HasSubstr("no barrier between")) << barrier;
  }
}

}  // namespace
}  // namespace kinglet::test
