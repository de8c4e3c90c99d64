// What callers do to a Trainer: move it, throw through it, and run it on threads of their own.

#include <pthread.h>

#include <stdexcept>
#include <thread>

#include "tests/interface/on_device.hpp"

namespace kinglet::test {
namespace {

using Callers = OnDevice;

struct Learner {
  Learner(std::size_t seed, ExecutionOptions options)
      : model(Seed{seed}), trainer(model, {}, options), updater(model) {}

  History fit(FitOptions options) {
    options.batch_size = 8;
    options.validation = {x, y};
    options.patience = 10;
    return trainer.fit(x, y, options);
  }

  void learn() {
    fit({.epochs = 2});
    updater.step(noise(Small::parameter_count));
  }

  std::vector<float> x = noise(4 * 20);
  std::vector<float> y = noise(2 * 20, 2);
  Model<Small> model;
  SmallTrainer trainer;
  Updater<Small> updater;
};

void expect_as_if_alone(const Learner& learner, std::size_t seed, ExecutionOptions options) {
  Learner alone(seed, options);
  const std::vector<float> before = parameters_of(alone.model);
  alone.learn();
  EXPECT_NE(parameters_of(alone.model), before);
  EXPECT_EQ(parameters_of(learner.model), parameters_of(alone.model));
}

TEST_P(Callers, TrainersFollowTheirModelsThroughAGrowingVector) {
  std::vector<Learner> learners;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): it is meant to move
  for (std::size_t seed = 0; seed < 9; ++seed) learners.emplace_back(seed, on_device_);
  learners.erase(learners.begin());
  for (Learner& learner : learners) learner.learn();
  for (std::size_t seed = 1; seed < 9; ++seed) {
    expect_as_if_alone(learners[seed - 1], seed, on_device_);
  }
}

TEST_P(Callers, TwoTrainersOnTwoThreadsDoNotDisturbEachOther) {
  Learner first(1, on_device_);
  Learner second(2, on_device_);
  std::thread other([&] { second.learn(); });
  first.learn();
  other.join();
  expect_as_if_alone(first, 1, on_device_);
  expect_as_if_alone(second, 2, on_device_);
}

TEST_P(Callers, AFitGoesOnAfterAnExceptionFromItsCallback) {
  Learner disturbed(1, on_device_);
  const auto give_up = [](const Epoch& epoch) {
    if (epoch.number == 2) throw std::range_error("enough");
  };
  EXPECT_THROW(disturbed.fit({.epochs = 5, .on_epoch = give_up}), std::range_error);
  EXPECT_EQ(disturbed.trainer.epochs(), 2U);
  Learner calm(1, on_device_);
  EXPECT_EQ(disturbed.fit({.epochs = 3}).best_epoch, calm.fit({.epochs = 5}).best_epoch);
  EXPECT_EQ(parameters_of(disturbed.model), parameters_of(calm.model));
}

// A GPU holds a copy of the data during a fit, which must not outlive it.
TEST_P(Callers, DataMayChangeAfterAnExceptionFromTheCallback) {
  Learner learner(1, on_device_);
  EXPECT_THROW(learner.fit({.on_epoch = [](const Epoch&) { throw std::range_error("enough"); }}),
               std::range_error);
  learner.x[0] = 100;
  EXPECT_EQ(learner.trainer.evaluate(learner.x, learner.y).loss,
            learner.trainer.evaluate(std::vector(learner.x), learner.y).loss);
}

TEST_P(Callers, AStackOfHalfAMebibyteIsEnough) {
  const auto train = [](void* /*nothing*/) -> void* {
    Model<Chain<Input<784>, Dense<512>>> model;
    Trainer trainer(model, CrossEntropy{}, Adam{.learning_rate = 1e-4}, {.device = GetParam()});
    const float before = trainer.step(noise(2 * 784), {3, 511});
    EXPECT_LT(trainer.step(noise(2 * 784), {3, 511}), before);
    return nullptr;
  };
  pthread_attr_t attributes;
  ASSERT_EQ(pthread_attr_init(&attributes), 0);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, 512 * 1024), 0);
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, train, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

KINGLET_ON_TESTED_DEVICES(Callers);

}  // namespace
}  // namespace kinglet::test
