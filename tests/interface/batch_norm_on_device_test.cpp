// When a BatchNorm's running statistics move, and the batches that it refuses.

#include <cmath>

#include "tests/interface/on_device.hpp"

namespace kinglet::test {
namespace {

// With a momentum of 1, the running statistics are those of the last batch.
using Standardizing = Chain<Input<2>, BatchNormWith<Momentum<1>, Epsilon<0>>, Dense<1>>;

class BatchNormTraining : public OnDevice {
 protected:
  // The inputs that the BatchNorm takes to 0 are its running means.
  [[nodiscard]] std::vector<float> running_means() const {
    Model<Standardizing> probe = model_;
    std::vector<float> means;
    for (const std::size_t channel : {0U, 1U}) {
      std::ranges::fill(probe.parameters(), 0);
      probe.parameters(1)[channel] = probe.parameters(2)[channel] = 1;
      const std::vector<float> y = probe.predict(std::vector<float>{0, 0, 1, 1});
      means.push_back(-y[0] / (y[1] - y[0]));
    }
    return means;
  }

  void expect_running_means(float first, float second) const {
    EXPECT_THAT(running_means(), testing::Pointwise(testing::FloatNear(1e-4F), {first, second}));
  }

  Model<Standardizing> model_{Seed{3}};
  Trainer<Standardizing, MeanSquaredError> trainer_{model_, MeanSquaredError{}, Adam{}, on_device_};
  std::vector<float> x_{1, 10, 3, 20, 5, 0, 9, 4, 100, 100};
  std::vector<float> y_{0, 1, 0, 1, 0};
};

TEST_P(BatchNormTraining, OnlyAnAppliedUpdateMovesTheStatistics) {
  std::vector<float> gradient(Standardizing::parameter_count);
  trainer_.gradient(x_, y_, gradient);
  trainer_.evaluate(x_, y_);
  expect_running_means(0, 0);

  y_[3] = not_a_number;
  EXPECT_ERROR(trainer_.step(x_, y_), "sample 3 of y holds NaN");
  expect_running_means(0, 0);

  y_[3] = 1;
  const std::vector<float> huge{1e20F, 0, -1e20F, 1};
  EXPECT_ERROR(trainer_.step(huge, std::span(y_).first(2)), "step 1 was not made");
  expect_running_means(0, 0);

  trainer_.step(x_, y_);
  expect_running_means(23.6F, 26.8F);
}

TEST_P(BatchNormTraining, OneValueAChannelIsRefusedUnlessItIsFrozen) {
  const std::vector<float> before = parameters_of(model_);
  EXPECT_ERROR(trainer_.step({1.F, 2.F}, {0.F}), "BatchNorm (layer 1) would have only one value");
  EXPECT_ERROR(trainer_.fit(x_, y_, {.batch_size = 2}), "set drop_last");
  EXPECT_ERROR(trainer_.fit(x_, y_, {.batch_size = 1, .drop_last = true}), "use larger batches");
  EXPECT_EQ(parameters_of(model_), before);

  trainer_.freeze(1);
  trainer_.fit(x_, y_, {.batch_size = 2});
  EXPECT_NE(parameters_of(model_), before);
  expect_running_means(0, 0);
}

TEST_P(BatchNormTraining, DropLastLeavesOutThePartialBatch) {
  Model<Standardizing> twin = model_;
  Trainer steps(twin, MeanSquaredError{}, Adam{}, on_device_);
  const double first = steps.step(std::span(x_).first(4), std::span(y_).first(2));
  const double second = steps.step(std::span(x_).subspan(4, 4), std::span(y_).subspan(2, 2));

  const History history =
      trainer_.fit(x_, y_, {.batch_size = 2, .shuffle = false, .drop_last = true});
  EXPECT_EQ(parameters_of(model_), parameters_of(twin));
  EXPECT_NEAR(history.epochs[0].loss, (first + second) / 2, 1e-12);
  expect_running_means(7, 2);

  // One full batch and a part: shuffles leave out other samples in each epoch.
  trainer_.fit(x_, y_, {.epochs = 3, .batch_size = 4, .drop_last = true});
  EXPECT_GT(std::abs(running_means()[0] - 23.6F), 1);
}

TEST_P(BatchNormTraining, EarlyStoppingRestoresTheStatisticsToo) {
  FitOptions options{.epochs = 9, .batch_size = 0, .validation = {x_, y_}, .patience = 1};
  options.min_improvement = 1e9;  // so the first epoch stays the best
  options.on_epoch = [&](const Epoch& /*epoch*/) { model_.reset(Seed{4}); };
  EXPECT_EQ(trainer_.fit(x_, y_, options).best_epoch, 1U);
  expect_running_means(23.6F, 26.8F);
}

TEST_P(BatchNormTraining, ABatchBeyondTheMemoryLimitIsRefused) {
  using Wide = Chain<Input<1, 1>, Upsample<1 << 16>, BatchNorm, GlobalAvgPool>;
  Model<Wide> model;
  Trainer trainer(model, MeanSquaredError{}, Adam{}, on_device_);
  const std::vector<float> values = noise(20'000);
  EXPECT_ERROR(trainer.step(values, values), "the limit is 1073741823 values; use batches of");
}

KINGLET_ON_TESTED_DEVICES(BatchNormTraining);

}  // namespace
}  // namespace kinglet::test
