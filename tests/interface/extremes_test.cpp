// Inputs at the edge of what works, each of which once gave a wrong result with no error.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <kinglet/kinglet.hpp>
#include <stdexcept>

#include "tests/support/comparison.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using ::testing::HasSubstr;

class Extremes : public ::testing::Test {
 protected:
  using Net = Chain<Input<1>, Dense<1>>;
  const std::vector<float> x_{1, 2, 3};
  const std::vector<float> y_{2, 4, 6};
  Model<Net> model_;
  Trainer<Net, MeanSquaredError, Sgd> trainer_{model_, {}, Sgd{.learning_rate = 0.05}};
};

TEST_F(Extremes, WeightsWhoseSumHasNoReciprocalAreRefused) {
  std::vector<float> plain(2);
  std::vector<float> scaled(2);
  trainer_.gradient(x_, y_, plain);
  for (const float weight : {1e24F, 1e-24F}) {
    trainer_.gradient(x_, y_, scaled, std::vector(3, weight));
    EXPECT_NEAR(scaled[0], plain[0], 1e-6F * std::abs(plain[0]));
  }
  for (const float weight : {1e38F, 1e-37F}) {
    EXPECT_THAT(error_from([&] { trainer_.step(x_, y_, std::vector(3, weight)); }),
                HasSubstr("the weights of a batch add up to"));
  }
}

TEST_F(Extremes, ALearningRateThatCouldOverflowTheWeightsIsRefused) {
  trainer_.optimizer().learning_rate = 1e30;
  EXPECT_THAT(error_from([&] { trainer_.step(x_, y_); }), HasSubstr("too large for float"));
}

TEST_F(Extremes, OptionsKeepTemporaryData) {
  FitOptions options{.validation = {std::vector(x_), std::vector(y_)}};
  options.epochs += 2;
  const std::vector<std::vector<float>> reuses_freed_memory(4, {9, 9, 9});
  const History history = trainer_.fit(x_, y_, options);
  EXPECT_EQ(history.epochs.at(2).validation_loss, trainer_.evaluate(x_, y_).loss);
}

TEST_F(Extremes, EarlyStoppingNamesANanInTheValidationData) {
  const std::vector<float> bad{1, NAN, 3};
  EXPECT_THAT(error_from([&] { trainer_.fit(x_, y_, {.validation = {bad, y_}, .patience = 2}); }),
              HasSubstr("validation loss is not finite: sample 1 of x"));
}

TEST_F(Extremes, TheBestWeightsOutliveDivergence) {
  Values best;
  const auto diverge = [&](const Epoch& epoch) {
    if (epoch.number != 2) return;
    best = to_values(model_.parameters());
    trainer_.optimizer().learning_rate = 1e6;
  };
  FitOptions options{.epochs = 50, .validation = {x_, y_}, .patience = 50, .on_epoch = diverge};
  EXPECT_THAT(error_from([&] { trainer_.fit(x_, y_, options); }), HasSubstr("not finite"));
  options.epochs = 0;
  EXPECT_EQ(trainer_.fit(x_, y_, options).best_epoch, 2U);
  EXPECT_EQ(to_values(model_.parameters()), best);
}

TEST_F(Extremes, EpochsOfOneBatchAreCountedUpToTheOneThatFails) {
  trainer_.optimizer().learning_rate = 1e3;
  const std::string message = error_from([&] { trainer_.fit(x_, y_, {.epochs = 100}); });
  model_.parameters()[0] = model_.parameters()[1] = 0;
  const std::size_t next = trainer_.fit(x_, y_).epochs.at(0).number;
  EXPECT_GT(next, 2U);
  EXPECT_THAT(message, HasSubstr("step " + std::to_string(next) + " was not made"));
}

struct Picky {
  static constexpr const char* name = "Picky";
  static constexpr Shape output_shape(Shape input) { return input; }
  static void forward(const auto& tile) {
    for (int sample = 0; sample < tile.samples; ++sample) {
      if (tile.x(0, sample) < 0) throw std::domain_error("negative");
      tile.y(0, sample) = tile.x(0, sample);
    }
  }
  static void backward(const auto& tile) {
    for (int sample = 0; sample < tile.samples; ++sample) tile.dx(0, sample) = tile.dy(0, sample);
  }
};

TEST_F(Extremes, ALayerThatThrowsLeavesAccumulatedSumsWhole) {
  Model<Chain<Input<1>, Custom<Picky>>> model;
  Backprop backprop(model);
  std::vector<float> x(1000, 1);
  std::vector<float> sums(1000, 5);
  backprop.backward(x, x, {.input_gradient = sums, .accumulate = true});
  x.back() = -1;
  EXPECT_THROW(backprop.backward(x, x, {.input_gradient = sums, .accumulate = true}),
               std::domain_error);
  EXPECT_EQ(sums, std::vector<float>(1000, 6));
}

TEST_F(Extremes, ElusDerivativeKeepsItsDigitsFarBelowZero) {
  EXPECT_NEAR(value_and_derivative(Elu{}, -20.0F).derivative, 2.0611536e-9F, 1e-15F);
}

}  // namespace
}  // namespace kinglet::test
