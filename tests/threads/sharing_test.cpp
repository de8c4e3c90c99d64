// How work is cut and shared among threads.

#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "src/graph/make_plan.hpp"
#include "src/profile/synthetic.hpp"
#include "src/runtime/cpu/kernel_table.hpp"
#include "src/runtime/cpu/team.hpp"
#include "src/runtime/cpu/work_cut.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

// With that many threads, however few cores there are.
template <class Work>
auto in_arena(int threads, const Work& work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 8);
  return tbb::task_arena(threads).execute(work);
}

TEST(Team, RunsEachTaskOnce) {
  detail::Team team(5);
  for (const int count : {0, 1, 4, 5, 6, 1000}) {
    std::vector<std::atomic<int>> runs(static_cast<std::size_t>(count));
    team.share(count, [&](int index, int member) {
      EXPECT_LT(member, std::min(count, 5));
      ++runs[static_cast<std::size_t>(index)];
    });
    for (const std::atomic<int>& each : runs) EXPECT_EQ(each, 1);
  }
}

TEST(Team, StealsFromASlowMember) {
  constexpr int count = 16;
  std::atomic<int> done = 0;
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  in_arena(2, [&] {
    detail::Team(2).share(count, [&](int index, int /*member*/) {
      while (index == 0 && done < count - 1 && std::chrono::steady_clock::now() < give_up) {
        std::this_thread::yield();
      }
      EXPECT_TRUE(index != 0 || done == count - 1) << "the tasks behind the first waited for it";
      ++done;
    });
  });
}

TEST(Team, ThrowsWhatTheLowestTaskThrew) {
  try {
    detail::Team(4).share(12, [](int index, int /*member*/) {
      if (index >= 5) throw std::range_error(std::to_string(index));
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::range_error& error) {
    EXPECT_STREQ(error.what(), "5");
  }
}

TEST(WorkCut, HasWorkForEightThreadsAtABatchOf128) {
  constexpr std::size_t samples = 128;
  const detail::InstructionSet set = detail::supported_instruction_sets().back();
  const detail::Machine machine = detail::kernel_table<float>(set).machine;
  const auto width = static_cast<std::size_t>(machine.panel_width());
  const detail::WorkCut cut({.threads = 8, .set = set});
  for (const char* name : {"lenet", "mlp784", "wide"}) {
    const detail::Plan plan = detail::make_plan(detail::workload(name).network);
    const detail::Schedule schedule =
        make_schedule(plan, detail::workload(name).loss, detail::training_passes, machine);
    double work = 0;
    double widely_shared = 0;
    for (const detail::Launch& launch : schedule.launches) {
      if (launch.frequency != detail::Frequency::each_tile) continue;
      work += launch.work;
      if (cut.tasks(launch.work * samples) >= 8) widely_shared += launch.work;
    }
    const std::size_t slices = cut.slices(
        schedule, {samples / width, work * static_cast<double>(width), plan.parameter_count});
    EXPECT_TRUE(slices >= 8 || (slices == 0 && widely_shared > 0.85 * work))
        << name << ": " << slices << " slices, " << widely_shared / work;
  }
}

TEST(HeavySharing, TheBitsDoNotDependOnHowManyThreadsTurnUp) {
  for (const char* name : {"lenet", "wide", "matexp"}) {
    const detail::Workload& workload = detail::workload(name);
    const detail::Plan plan = detail::make_plan(workload.network);
    const auto train = [&] {
      detail::SyntheticProblem<float> data(plan, workload.loss, workload.batch_size);
      detail::OptimizerState<float> state(plan.parameter_count);
      detail::Step step{{.learning_rate = 0.01, .epsilon = 1e-8}, data.batch().context};
      detail::make_cpu_executor<float>(plan, workload.loss, {8, detail::chosen_instruction_set()})
          ->train(data.parameters.data(), state, data.batch(), workload.batch_size, {&step, 1});
      return state.first_moment;
    };
    const auto alone = in_arena(1, train);
    for (const int threads : {2, 3, 8}) EXPECT_TRUE(in_arena(threads, train) == alone) << name;
  }
}

}  // namespace
}  // namespace kinglet::test
