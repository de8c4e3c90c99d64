#include <cmath>
#include <cstdint>
#include <numeric>

#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

struct Swish {
  auto operator()(auto x) const { return x * sigmoid(1.702 * x); }
};

struct Quartic {
  auto operator()(auto prediction, auto target) const { return pow(prediction - target, 4); }
};

TEST(Trainer, DeducesItsTypeWithAnyArgumentsLeftOut) {
  Model<Small, double> model;
  const auto rate = [](Trainer<Small, Quartic, Adam, double> trainer) {
    return trainer.optimizer().learning_rate;
  };
  const std::size_t threads = 1;
  EXPECT_EQ(rate(Trainer(model, Quartic{})), 1e-3);
  EXPECT_EQ(rate(Trainer(model, Quartic{}, {})), 1e-3);
  EXPECT_EQ(rate(Trainer(model, Quartic{}, {.threads = threads})), 1e-3);
  EXPECT_EQ(rate(Trainer(model, Quartic{}, {.learning_rate = 2})), 2);
  EXPECT_EQ(rate(Trainer(model, Quartic{}, Adam{3}, {.device = Device::cpu})), 3);
}

TEST(Trainer, TheOpeningExampleLearns) {
  using Net = Chain<Input<1, 28, 28>, Conv<6, 5, Relu>, MaxPool<2>, Conv<16, 5, Relu>, MaxPool<2>,
                    Flatten, Dense<120, Relu>, Dense<84, Relu>, Dense<10>>;
  static_assert(Net::parameter_count == 44'426);
  const Array<float> images({8, 28, 28}, noise(8 * 784));
  const Array<int> labels({8}, {0, 1, 2, 3, 4, 5, 6, 9});
  Model<Net> model(Seed{1});
  Trainer trainer(model, CrossEntropy{}, Adam{.learning_rate = 1e-3});
  const History history = trainer.fit(images, labels, {.epochs = 10, .batch_size = 128});
  ASSERT_EQ(history.epochs.size(), 10U);
  EXPECT_LT(history.epochs.back().loss, history.epochs.front().loss);
  EXPECT_EQ(model.predict(std::span(images).first(Net::input_size)).size(), Net::output_size);
}

TEST(Trainer, AStepIsAGradientAndAnUpdate) {
  using Net = Chain<Input<4>, Dense<32, Swish>, Dense<1>>;
  const std::vector<float> x = noise(40);
  const std::vector<float> y = noise(10);
  Model<Net> whole;
  Model<Net> parts;
  Trainer trainer(whole, Quartic{}, Adam{.weight_decay = 0.1});
  Trainer measurer(parts, Quartic{});
  Updater updater(parts, trainer.optimizer());
  std::vector<float> gradient(Net::parameter_count);
  for (const double rate : {0.01, 0.0, 0.1}) {
    trainer.optimizer().learning_rate = updater.optimizer().learning_rate = rate;
    const std::vector<float> before = parameters_of(whole);
    EXPECT_EQ(trainer.step(x, y), measurer.gradient(x, y, gradient));
    updater.step(gradient);
    EXPECT_EQ(parameters_of(whole), parameters_of(parts));
    EXPECT_EQ(parameters_of(whole) == before, rate == 0);
  }
}

TEST(Trainer, EvaluatesLossAndAccuracy) {
  Model<Chain<Input<2>, Flatten>, double> model;
  const std::vector<double> x{1, 0, 0, 1, 0, 1, 0, 1};
  const Evaluation classes = Trainer(model, CrossEntropy{}).evaluate(x, {0, 1, 1, 0});
  EXPECT_EQ(classes.accuracy, 0.75);
  EXPECT_NEAR(classes.loss, std::log(1 + std::exp(1.0)) - 0.75, 1e-14);
  const auto [loss, accuracy] = Trainer(model, MeanSquaredError{}).evaluate({1, 2}, {0, 0});
  EXPECT_EQ(loss, 2.5);
  EXPECT_TRUE(std::isnan(accuracy));
}

TEST(Fit, KeepsTheLastPartialBatchAndWeighsIt) {
  const std::vector<float> x = noise(40);
  const std::vector<float> y = noise(20);
  Model<Small> fitted;
  Model<Small> stepped;
  const History history = SmallTrainer(fitted).fit(x, y, {.batch_size = 7, .shuffle = false});
  SmallTrainer trainer(stepped);
  const double first = trainer.step(std::span(x).first(28), std::span(y).first(14));
  const double last = trainer.step(std::span(x).last(12), std::span(y).last(6));
  EXPECT_EQ(parameters_of(fitted), parameters_of(stepped));
  EXPECT_NEAR(history.epochs.at(0).loss / (0.7 * first + 0.3 * last), 1, reordering);
}

TEST(Fit, TakesZeroOrAnyLargeBatchAsTheWholeSet) {
  Model<Small> stepped;
  SmallTrainer(stepped).step(noise(200), noise(100));
  for (const std::uint64_t size : {std::uint64_t{0}, std::uint64_t{50}, ~std::uint64_t{0}}) {
    Model<Small> fitted;
    SmallTrainer trainer(fitted);
    EXPECT_TRUE(trainer.fit(noise(200), noise(100), {.epochs = 0}).epochs.empty());
    trainer.fit(noise(200), noise(100), {.batch_size = size});
    EXPECT_EQ(parameters_of(fitted), parameters_of(stepped));
  }
}

// With x equal to y the loss is 0 only if every sample keeps its target, and with y = 0 it counts
// each sample. There are more steps than an executor is given at once.
TEST(Fit, ShufflesEverySampleOnceWithItsTarget) {
  Model<Chain<Input<1>, Flatten>, double> model;
  Trainer trainer(model, MeanSquaredError{});
  std::vector<double> x(2101);
  std::iota(x.begin(), x.end(), 0);
  EXPECT_EQ(trainer.fit(x, x, {.batch_size = 2}).epochs.at(0).loss, 0);
  const History history = trainer.fit(x, std::vector<double>(2101), {.batch_size = 2});
  EXPECT_NEAR(history.epochs.at(0).loss / (2100.0 * 4201 / 6), 1, 2101 * 0x1p-53);
}

TEST(Fit, GoesOnWhereTheLastCallStopped) {
  const std::vector<float> x = noise(200);
  const std::vector<float> y = noise(100);
  Model<Small> once;
  Model<Small> twice;
  Model<Small> unshuffled;
  SmallTrainer(once).fit(x, y, {.epochs = 3, .batch_size = 8});
  SmallTrainer(unshuffled).fit(x, y, {.epochs = 3, .batch_size = 8, .shuffle = false});
  SmallTrainer trainer(twice);
  trainer.fit(x, y, {.epochs = 2, .batch_size = 8});
  EXPECT_EQ(trainer.fit(x, y, {.batch_size = 8}).epochs.at(0).number, 3U);
  EXPECT_EQ(parameters_of(once), parameters_of(twice));
  EXPECT_NE(parameters_of(once), parameters_of(unshuffled));
}

TEST(Backprop, DropsTheSameValuesBothWaysForAKey) {
  const Model<Chain<Input<64>, Dropout<0.5>>> model;
  Backprop backprop(model);
  const std::vector<float> ones(64, 1);
  const auto forward = [&](ForwardOptions options) {
    std::vector<float> y(64);
    backprop.forward(ones, y, options);
    return y;
  };
  std::vector<float> dx(64);
  backprop.backward(ones, ones, {.input_gradient = dx, .dropout_key = 0});
  EXPECT_EQ(dx, forward({.dropout_key = 0}));
  EXPECT_NE(dx, forward({.dropout_key = 1}));
  EXPECT_EQ(ones, forward({}));
}

TEST(Trainer, DropsAfreshInEachStepAndGradient) {
  using Net = Chain<Input<64>, Dropout<0.5>>;
  Model<Net> model;
  Model<Net> other_seed(Seed{1});
  Trainer trainer(model, MeanSquaredError{});
  Trainer fitter(model, MeanSquaredError{});
  const std::vector<float> x = noise(64);
  const std::vector<float> y = noise(64, 2);
  std::vector<float> none;
  const std::array losses{trainer.gradient(x, y, none), trainer.gradient(x, y, none)};
  EXPECT_NE(losses[0], losses[1]);
  EXPECT_NE(losses[0], Trainer(other_seed, MeanSquaredError{}).step(x, y));
  for (const float loss : losses) {
    EXPECT_EQ(trainer.step(x, y), loss);
    EXPECT_EQ(static_cast<float>(fitter.fit(x, y).epochs.at(0).loss), loss);
  }
  EXPECT_EQ(trainer.evaluate(x, x).loss, 0);
}

TEST(Backprop, OverwritesUnlessToldToAccumulate) {
  Model<Chain<Input<1>, Dense<1, NoBias>>> model;
  model.parameters()[0] = 3;
  Backprop backprop(model, {.threads = 1});
  std::array dw{not_a_number};
  std::array dx{not_a_number, not_a_number};
  backprop.backward({2, 5}, {1, 10}, {.parameter_gradient = dw});
  backprop.backward({2, 5}, {1, 10}, {.input_gradient = dx});
  backprop.backward({2, 5}, {1, 10}, {.input_gradient = dx, .accumulate = true});
  EXPECT_THAT(dw, testing::ElementsAre(52));
  EXPECT_THAT(dx, testing::ElementsAre(6, 60));
}

}  // namespace
}  // namespace kinglet::test
