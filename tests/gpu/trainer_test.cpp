// What a Trainer on a GPU copies, waits for and leaves behind, and how it fails.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <kinglet/kinglet.hpp>

#include "src/graph/make_plan.hpp"
#include "src/model/make_executor.hpp"
#include "src/runtime/gpu/gpu_executor.hpp"
#include "tests/gpu/each_gpu.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/custom_layers.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Net = Chain<Input<64>, Dense<2, Tanh>, Dense<1>>;

class GpuTrainer : public OnEachGpu {
 protected:
  // A large epsilon keeps rounding from growing into whole steps.
  static auto trainer_on(Model<Net>& model, Device device) {
    return Trainer(model, MeanSquaredError{}, Adam{.epsilon = 1e-3}, {.device = device});
  }

  Values fitted_on(Device device, std::size_t samples = 650) {
    Model<Net> model;
    trainer_on(model, device)
        .fit(wave(64 * samples), wave(samples, 0.7), {.epochs = 2, .batch_size = 100});
    return to_values(model.parameters());
  }

  const std::vector<float> x_ = wave(64 * 40);
  const std::vector<float> y_ = wave(40, 0.7);
};

TEST_P(GpuTrainer, FitCopiesTheDataOnceAndDoesNotWaitOnEachStep) {
  fitted_on(GetParam(), 200);
  const std::size_t waits_in_4_steps = std::exchange(standins_->counters, {}).waits;
  constexpr std::size_t samples = 9950;  // 200 steps in all
  EXPECT_TRUE(all_near(fitted_on(GetParam(), samples), fitted_on(Device::cpu, samples), 1e-5));
  const StandinCounters& counters = standins_->counters;
  // A longer run also waits as its buffers grow, and to bound the command buffers in flight.
  EXPECT_LE(counters.waits, waits_in_4_steps + 200 / 8);
  EXPECT_GE(counters.launches, 2 * counters.submissions);
  EXPECT_EQ(counters.compiles, 0U);
  if (GetParam() != Device::cuda) return;
  constexpr std::size_t data_bytes = samples * 65 * sizeof(float);
  EXPECT_GE(counters.bytes_up, data_bytes);
  EXPECT_LT(counters.bytes_up, data_bytes + data_bytes / 10);
  EXPECT_LT(counters.bytes_down, data_bytes / 20);
}

TEST_P(GpuTrainer, EpochsOfOneBatchShareARun) {
  Model<Net> stepped;
  auto by_steps = trainer_on(stepped, GetParam());
  Values losses;
  for (int step = 0; step < 200; ++step) losses.push_back(by_steps.step(x_, y_));

  standins_->counters = {};
  Model<Net> model;
  const History history =
      trainer_on(model, GetParam()).fit(x_, y_, {.epochs = 200, .batch_size = 0});
  EXPECT_LE(standins_->counters.waits, 100U);
  EXPECT_EQ(to_values(model.parameters()), to_values(stepped.parameters()));
  ASSERT_EQ(history.epochs.size(), 200U);
  EXPECT_EQ(static_cast<float>(history.epochs[123].loss), losses[123]);
}

TEST_P(GpuTrainer, JacobiansEarlyStoppingAndTheStopFlagAsOnTheCpu) {
  const auto run = [&](Device device) {
    Model<Net> model;
    auto trainer = trainer_on(model, device);
    std::atomic<bool> stop = false;
    const History stopped =
        trainer.fit(x_, y_,
                    {.epochs = 9,
                     .on_epoch = [&](const Epoch& epoch) { stop = epoch.number == 2; },
                     .stop = &stop});
    EXPECT_EQ(stopped.epochs.size(), 2U);
    EXPECT_EQ(trainer
                  .fit(x_, y_,
                       {.epochs = 9, .validation = {x_, y_}, .patience = 2, .min_improvement = 10})
                  .best_epoch,
              3U);
    std::vector<float> jacobian(x_.size());
    Backprop(model, {.device = device}).jacobian(x_, jacobian);
    return to_values(jacobian);
  };
  EXPECT_TRUE(all_near(run(GetParam()), run(Device::cpu), 1e-5));
}

TEST_P(GpuTrainer, GoesOnFromACheckpointBitForBit) {
  const std::string path = testing::TempDir() + "kinglet-gpu-" + std::to_string(getpid());
  Model<Net> model;
  auto trainer = trainer_on(model, GetParam());
  trainer.fit(x_, y_, {.epochs = 2, .checkpoint = path});
  trainer.fit(x_, y_);

  Model<Net> resumed(Seed{9});
  auto later = trainer_on(resumed, GetParam());
  later.step(x_, y_);  // leaves other state on the device
  load(later, path);
  std::remove(path.c_str());
  later.fit(x_, y_);
  EXPECT_EQ(to_values(resumed.parameters()), to_values(model.parameters()));
}

TEST_P(GpuTrainer, RefusesAUsersOwnLayerByName) {
  Model<Chain<Input<4>, Custom<Reverse>>> model;
  EXPECT_THAT(error_from([&] { Backprop(model, {.device = GetParam()}); }),
              AllOf(HasSubstr("Reverse"), HasSubstr("runs on Device::cpu only")));
}

TEST_P(GpuTrainer, DataThatDoesNotFitGoesInChunksToTheSameBits) {
  const Values whole = fitted_on(GetParam(), 2000);
  standins_->settings.memory_bytes = 2000 * 64 * sizeof(float) / 2;
  EXPECT_EQ(fitted_on(GetParam(), 2000), whole);
}

TEST_P(GpuTrainer, BitsDoNotDependOnTheOrderOfWarpsOrLanes) {
  standins_->settings.lane_order = LaneOrder::ascending;
  const Values ascending = fitted_on(GetParam());
  standins_->settings.lane_order = LaneOrder::descending;
  EXPECT_EQ(fitted_on(GetParam()), ascending);
}

TEST_P(GpuTrainer, SeesAWriteThroughAnOldSpan) {
  const auto run = [&](Device device) {
    Model<Net> model;
    const std::span parameters = model.parameters();
    auto trainer = trainer_on(model, device);
    Values seen;
    for (int step = 0; step < 3; ++step) {
      seen.push_back(trainer.step(x_, y_));
      seen.push_back(parameters.back());
      parameters.back() += 0.5F;
      seen.push_back(trainer.evaluate(x_, y_).loss);
      parameters.front() -= 0.25F;
    }
    return seen;
  };
  EXPECT_TRUE(all_near(run(GetParam()), run(Device::cpu), 1e-5));
}

TEST_P(GpuTrainer, StopsAtTheStepThatIsNotFinite) {
  std::vector<float> bad = x_;
  bad[64 * 25] = NAN;
  Model<Net> model;
  auto trainer = trainer_on(model, GetParam());
  EXPECT_THAT(error_from([&] { trainer.fit(bad, y_, {.batch_size = 10, .shuffle = false}); }),
              AllOf(HasSubstr("step 3"), HasSubstr("sample 25")));
  trainer.step(x_, y_);

  Model<Net> expected;
  auto unharmed = trainer_on(expected, GetParam());
  unharmed.fit(std::span(x_).first(64 * 20), std::span(y_).first(20),
               {.batch_size = 10, .shuffle = false});
  unharmed.step(x_, y_);
  EXPECT_EQ(to_values(model.parameters()), to_values(expected.parameters()));
}

// Each call that a step makes fails in turn. A step that throws has changed nothing, and the
// trainer goes on as if it had never been tried.
TEST_P(GpuTrainer, AFailedCallChangesNothing) {
  Model<Net> expected;
  Model<Net> second;
  std::map<std::string, int> calls;
  {
    auto unharmed = trainer_on(expected, GetParam());
    unharmed.step(x_, y_);
    standins_->counters = {};
    second = expected;
    unharmed.step(x_, y_);
    calls = standins_->counters.calls;
  }
  calls["launch"] = 1;

  int failures = 0;
  for (const auto& [call, count] : calls) {
    for (const int after : {0, count - 1}) {
      SCOPED_TRACE(call + " after " + std::to_string(after));
      Model<Net> model;
      auto trainer = trainer_on(model, GetParam());
      trainer.step(x_, y_);
      standins_->fail(call, after);
      try {
        trainer.step(x_, y_);
      } catch (const Error&) {
        ++failures;
        ASSERT_EQ(to_values(model.parameters()), to_values(second.parameters()));
        if (call == "launch") continue;  // a fault on the device may end its context
        trainer.step(x_, y_);
      }
      standins_->fail("");
      ASSERT_EQ(to_values(model.parameters()), to_values(expected.parameters()));
    }
  }
  EXPECT_GE(failures, 6);
}

// Buffers grow from call to call, and one that cannot has been freed already.
TEST_P(GpuTrainer, EveryKindOfCallWorksAfterAnyFailedAllocation) {
  const std::string allocate =
      GetParam() == Device::cuda ? "cuMemAlloc_v2" : "newBufferWithLength:options:";
  const double expected = [&] {
    Model<Net> model;
    return trainer_on(model, GetParam()).evaluate(x_, y_).loss;
  }();
  const Model<Net> start;
  int after = 0;
  for (bool failed = true; failed; ++after) {
    Model<Net> model;
    auto trainer = trainer_on(model, GetParam());
    standins_->fail(allocate, after);
    try {
      trainer.evaluate(std::span(x_).first(64), {0.0F});
      trainer.step(x_, y_);
      trainer.fit(x_, y_, {.validation = {x_, y_}});
      failed = false;
    } catch (const Error&) {
      failed = true;
    }
    standins_->fail("");
    std::ranges::copy(start.parameters(), model.parameters().begin());
    ASSERT_EQ(trainer.evaluate(x_, y_).loss, expected) << after;
    ASSERT_EQ(trainer.step(x_, y_), static_cast<float>(expected)) << after;
    ASSERT_LT(trainer.fit(x_, y_, {.batch_size = 0}).epochs.back().loss, expected) << after;
  }
  EXPECT_GT(after, 20);
}

TEST_P(GpuTrainer, OutOfMemoryAndCompileFailuresNameTheirCause) {
  using Unseen = Chain<Input<64>, Dense<1, NoBias>>;
  Model<Unseen> model;
  Trainer trainer(model, MeanSquaredError{}, {.device = GetParam()});
  standins_->fail("compile");
  EXPECT_THAT(error_from([&] { trainer.step(x_, y_); }), HasSubstr("compile"));
  standins_->settings.memory_bytes = 20'000;
  EXPECT_THAT(error_from([&] { trainer.step(x_, y_); }), HasSubstr("out of memory"));
  EXPECT_EQ(to_values(model.parameters()), to_values(Model<Unseen>().parameters()));
  standins_->settings = {};
  EXPECT_GT(trainer.step(x_, y_), 0);
}

TEST_P(GpuTrainer, EveryUpdateRuleAndFrozenRangeAsOnTheCpu) {
  const detail::Plan plan = detail::make_plan(detail::describe<Net>());
  const detail::UpdateRule adam{
      .learning_rate = 0.01, .beta1 = 0.9, .beta2 = 0.99, .epsilon = 1e-3};
  std::vector rules(4, adam);
  rules[0].weight_decay = 0.1;
  rules[0].decouples_decay = true;
  rules[1].l1_penalty = rules[1].l2_penalty = 0.01;
  rules[1].max_norm = 0.05;
  rules[2] = {.learning_rate = 0.1, .weight_decay = 0.1, .is_sgd = true, .momentum = 0.9};
  rules[3] = {.learning_rate = 0.1, .is_sgd = true, .momentum = 0.5, .nesterov = true};
  const std::vector<float> weights(x_.size(), 0.75);
  for (const detail::UpdateRule& rule : rules) {
    const auto run = [&](Device device) {
      detail::SyntheticProblem<float> problem(plan, squared_error(), 40);
      detail::Batch<float> data = problem.batch();
      data.weights = weights.data();
      detail::OptimizerState<float> state(plan.parameter_count);
      state.ranges = {{0, 130, true}, {130, plan.parameter_count}};
      const auto executor = detail::make_executor<float>(plan, squared_error(), {.device = device});
      std::vector steps(4, detail::Step{.rule = rule, .context = {.total_weight = 7.5}});
      EXPECT_EQ(executor->train(problem.parameters.data(), state, data, 10, steps), 4U);
      state.ranges.front().frozen = false;
      EXPECT_EQ(executor->train(problem.parameters.data(), state, data, 10, steps), 4U);
      Values results = to_values(problem.parameters);
      results.push_back(steps.back().loss);
      return results;
    };
    EXPECT_TRUE(all_near(run(GetParam()), run(Device::cpu), 1e-5));
  }
}

TEST_P(GpuTrainer, MomentsNeverBecomeSubnormal) {
  const detail::Plan plan = detail::make_plan({{1}, {dense(1)}});
  detail::SyntheticProblem<float> problem(plan, squared_error(), 1);
  problem.inputs = {0};
  detail::OptimizerState<float> state(2);
  state.first_moment[0] = state.second_moment[0] = 1e-37F;
  const auto executor = detail::make_gpu_executor<float>(plan, squared_error(), GetParam());
  for (int count = 0; count < 8; ++count) {
    detail::Step step{.rule = {1e-3, 0.5, 0.5, 1e-8}};
    executor->train(problem.parameters.data(), state, problem.batch(), 1, {&step, 1});
    EXPECT_NE(std::fpclassify(state.first_moment[0]), FP_SUBNORMAL);
    EXPECT_NE(std::fpclassify(state.second_moment[0]), FP_SUBNORMAL);
  }
  EXPECT_EQ(state.first_moment[0], 0);
}

TEST_P(GpuTrainer, GivesEverythingBack) {
  fitted_on(GetParam());
  EXPECT_EQ(standins_->allocated_bytes, 0U);
}

KINGLET_ON_EACH_GPU(GpuTrainer);

TEST(Devices, AreListedAndMetalRefusesDouble) {
  const FreshStandins standins;
  EXPECT_EQ(available_devices(), (std::vector{Device::cpu, Device::cuda, Device::metal}));
  standins->fail("cuInit");
  Model<Net, double> model;
  EXPECT_THAT(error_from([&] { Trainer(model, MeanSquaredError{}, {.device = Device::metal}); }),
              HasSubstr("Device::metal has no double"));
  EXPECT_THAT(error_from([&] { Backprop(model, {.device = Device::cuda}); }), HasSubstr("cuInit"));
}

}  // namespace
}  // namespace kinglet::test
