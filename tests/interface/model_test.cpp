#include <algorithm>
#include <cmath>
#include <cstdint>
#include <thread>
#include <type_traits>
#include <utility>

#include "src/base/random.hpp"
#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

static_assert(std::is_nothrow_move_constructible_v<Model<Small>>);
static_assert(std::is_nothrow_move_constructible_v<SmallTrainer>);
static_assert(std::is_nothrow_move_assignable_v<Backprop<Small>>);
static_assert(std::is_nothrow_move_assignable_v<Updater<Small>>);
static_assert(!std::is_copy_constructible_v<SmallTrainer>);
static_assert(!std::is_copy_constructible_v<Backprop<Small>>);
static_assert(!std::is_copy_constructible_v<Updater<Small>>);

TEST(Model, TheSeedDecidesTheWeights) {
  EXPECT_EQ(parameters_of(Model<Small>()), parameters_of(Model<Small>(Seed{0})));
  EXPECT_EQ(parameters_of(Model<Small>(Seed{std::size_t{7}})),
            parameters_of(Model<Small>(Seed{std::int8_t{7}})));
  EXPECT_NE(parameters_of(Model<Small>(Seed{1})), parameters_of(Model<Small>(Seed{2})));
  EXPECT_ERROR(Model<Small>(Seed{-3}), "Seed: -3 is negative");
}

// Worked out with Python's integers. A change here changes every user's seeded results.
TEST(Model, RandomNumbersAreTheSameEverywhere) {
  EXPECT_EQ(detail::RandomStream(1, detail::RandomUse::shuffle, 2).bits(3), 0x7af129cd71287dd6U);
}

TEST(Model, WeightsAndBiasesStartUniformWithinTheirFanIn) {
  const Model<Chain<Input<4, 5, 5>, Conv<400, 5>, Flatten, Dense<400>>> model;
  std::span<const float> rest = model.parameters();
  for (const auto& [count, bound] :
       {std::pair{40'000U, 0.1F}, {400U, 0.1F}, {160'000U, 0.05F}, {400U, 0.05F}}) {
    double sum = 0;
    double squares = 0;
    for (const float value : rest.first(count)) {
      ASSERT_LE(std::abs(value), bound);
      sum += value / bound;
      squares += value * value / (bound * bound);
    }
    // Five standard errors: the variance is 1/3, and that of the square 4/45.
    EXPECT_NEAR(sum / count, 0, 5 * std::sqrt(1.0 / 3 / count));
    EXPECT_NEAR(squares / count, 1.0 / 3, 5 * std::sqrt(4.0 / 45 / count));
    rest = rest.subspan(count);
  }
  EXPECT_TRUE(rest.empty());
}

TEST(Model, ACopyIsDeepAndAssignmentWritesInPlace) {
  Model<Small> model(Seed{1});
  const Model<Small> copy = model;
  const std::span<float> span = model.parameters();
  span[0] = 5;
  EXPECT_NE(copy.parameters()[0], 5);
  model = copy;
  EXPECT_EQ(model.parameters().data(), span.data());
  EXPECT_EQ(parameters_of(model), parameters_of(copy));
}

TEST(Model, EveryCallSeesAWriteThroughAnOldSpan) {
  Model<Chain<Input<1>, Dense<1, NoBias>>> model;
  float& weight = model.parameters()[0];
  Trainer trainer(model, MeanSquaredError{});
  Backprop backprop(model);
  for (const float value : {2.0F, 3.0F}) {
    weight = value;
    float y[1] = {};
    backprop.forward({1}, y);
    EXPECT_EQ(y[0], value);
    EXPECT_EQ(model.predict({1})[0], value);
    EXPECT_EQ(trainer.step({1}, {0}), value * value);
  }
}

TEST(Model, PredictsNothingForNoSamples) {
  EXPECT_TRUE(Model<Small>().predict(std::vector<float>{}).empty());
}

TEST(Model, PredictTakesTheOptionsOfEachCall) {
  const Model<Small> model;
  const std::vector<float> x = noise(4 * 5000);
  const std::vector<float> expected = model.predict(x);
  for (const int threads : {1, 3, 1, 8, 2}) {
    EXPECT_LE(relative_error(model.predict(x, {.threads = threads}), expected), reordering);
  }
  EXPECT_ERROR(model.predict(x, {.threads = -1}), "Model::predict: threads is -1");
  EXPECT_ERROR(model.predict(x, {.device = static_cast<Device>(7)}), "device 7 is not a GPU");
}

TEST(Model, PredictsFromManyThreadsAtOnce) {
  const Model<Small> model;
  std::vector<std::thread> threads;
  for (unsigned i = 1; i <= 6; ++i) {
    const std::vector<float> x = noise(4 * 17 * i, i);
    threads.emplace_back([&model, x, expected = model.predict(x)] {
      for (int repeat = 0; repeat < 20; ++repeat) EXPECT_EQ(model.predict(x), expected);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

struct OwnsTrainer {
  explicit OwnsTrainer(std::size_t seed) : model(Seed{seed}), trainer(model), updater(model) {}

  Model<Small> model;
  SmallTrainer trainer;
  Updater<Small> updater;
};

TEST(Ownership, ATrainerOutlivesItsModel) {
  SmallTrainer trainer = [] {
    Model<Small> model;
    return SmallTrainer(model);
  }();
  const float before = trainer.step(noise(12), noise(6));
  EXPECT_LT(trainer.step(noise(12), noise(6)), before);
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST(Ownership, UseAfterAMoveIsAnError) {
  OwnsTrainer learner(1);
  Backprop backprop(learner.model);
  const OwnsTrainer new_learner = std::move(learner);
  const Backprop new_backprop = std::move(backprop);
  std::vector<float> y(2);
  EXPECT_ERROR(learner.model.parameters(), "Model::parameters: the Model has been moved from");
  EXPECT_ERROR(learner.model.predict(noise(4)), "the Model has been moved from");
  EXPECT_ERROR(Model<Small>{learner.model}, "the Model has been moved from");
  EXPECT_ERROR(SmallTrainer{learner.model}, "the Model has been moved from");
  EXPECT_ERROR(learner.trainer.fit(noise(4), y), "the Trainer has been moved from");
  EXPECT_ERROR(learner.updater.step(noise(58)), "the Updater has been moved from");
  EXPECT_ERROR(backprop.forward(noise(4), y), "the Backprop has been moved from");

  learner.model = new_learner.model;
  EXPECT_EQ(parameters_of(learner.model), parameters_of(new_learner.model));
}
// NOLINTEND(bugprone-use-after-move)

}  // namespace
}  // namespace kinglet::test
