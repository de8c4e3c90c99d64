#include <cmath>
#include <cstdint>
#include <utility>

#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

using Linear = Chain<Input<4>, Dense<8, Relu>, Dense<2>>;

// Whatever a test makes `trainer` refuse, it must go on exactly as a twin that was never asked.
class Refusal : public testing::Test {
 protected:
  void SetUp() override { step_both(); }
  void TearDown() override {
    trainer.optimizer() = {};
    step_both();
    EXPECT_EQ(parameters_of(model), parameters_of(twin_model_));
  }

  std::vector<float> x = noise(4 * 50);
  std::vector<float> y = noise(2 * 50);
  Model<Linear> model;
  Trainer<Linear, MeanSquaredError> trainer{model};

 private:
  void step_both() {
    trainer.step(noise(12), noise(6));
    twin_.step(noise(12), noise(6));
  }

  Model<Linear> twin_model_;
  Trainer<Linear, MeanSquaredError> twin_{twin_model_};
};

TEST_F(Refusal, OfWrongSizes) {
  EXPECT_ERROR(trainer.step(noise(9), y),
               "Trainer::step: x holds 9 values, which is no multiple of the 4 in one sample");
  EXPECT_ERROR(model.predict(noise(9)), "Model::predict: x holds 9 values");
  EXPECT_ERROR(trainer.step(x, noise(7)), "y holds 7 values, which is no multiple of the 2");
  EXPECT_ERROR(trainer.fit(x, noise(8)), "Trainer::fit: x holds 50 samples but y holds 4");
  EXPECT_ERROR(trainer.evaluate(x, {}), "x holds 50 samples but y holds 0");
  EXPECT_ERROR(trainer.step({}, {}), "x is empty");
  EXPECT_ERROR(trainer.fit(noise(0), noise(0)), "x is empty");
  EXPECT_ERROR(trainer.gradient(x, y, noise(57)), "holds 57 values, but the model has 58");
  EXPECT_ERROR(Updater(model).step(noise(59)), "holds 59 values, but the model has 58");

  Backprop backprop(model);
  std::vector<float> none;
  EXPECT_ERROR(backprop.forward(x, noise(98)), "x holds 50 samples but y holds 49");
  EXPECT_ERROR(backprop.backward(x, noise(98), {}), "x holds 50 samples but dy holds 49");
  EXPECT_ERROR(backprop.backward(x, y, {.parameter_gradient = none}), "gradient holds 0 values");
  EXPECT_ERROR(backprop.backward(x, y, {.input_gradient = noise(4)}), "input_gradient holds 1");
}

TEST_F(Refusal, OfAnOutputThatOverlapsAnInput) {
  Backprop backprop(model);
  EXPECT_ERROR(trainer.gradient(x, y, model.parameters()), "overlaps the parameters");
  EXPECT_ERROR(trainer.gradient(x, y, std::span(y).last(58)), "overlaps y");
  EXPECT_ERROR(backprop.forward(x, std::span(x).last(100)), "y overlaps x");
  EXPECT_ERROR(backprop.backward(x, y, {.input_gradient = x}), "input_gradient overlaps x");
}

TEST_F(Refusal, OfLabelsOutOfRange) {
  Trainer classifier(model, CrossEntropy{});
  std::vector<int> labels(50);
  labels[49] = 2;
  EXPECT_ERROR(classifier.fit(x, labels, {.batch_size = 1, .shuffle = false}),
               "sample 49 has the label 2, but the network has 2 outputs");
  EXPECT_ERROR(classifier.step(noise(4), {std::int8_t{-1}}), "the label -1,");
  EXPECT_ERROR(classifier.step(noise(4), {std::int64_t{1} << 32}), "the label 4294967296,");
  EXPECT_ERROR(classifier.evaluate(noise(4), {~std::uint64_t{0}}), "label 18446744073709551615,");
  EXPECT_ERROR(classifier.step(x, {0, 1}), "x holds 50 samples but y holds 2 labels");
}

TEST_F(Refusal, OfNegativeCounts) {
  EXPECT_ERROR(trainer.fit(x, y, {.epochs = -1}), "epochs is -1");
  EXPECT_ERROR(trainer.fit(x, y, {.batch_size = -32L}), "batch_size is -32");
  EXPECT_ERROR((Trainer{model, CrossEntropy{}, Adam{}, {.threads = -2}}), "threads is -2");
  EXPECT_ERROR((Backprop{model, {.threads = -2}}), "Backprop: threads is -2");
}

TEST_F(Refusal, OfOptimizerSettings) {
  const std::pair<Adam, const char*> cases[] = {
      {{.learning_rate = -0.5}, "Adam's learning_rate is -0.5"},
      {{.learning_rate = not_a_number}, "learning_rate is nan"},
      {{.learning_rate = infinity}, "learning_rate is inf"},
      {{.learning_rate = 1e38}, "learning_rate is 1e+38, which is too large for float"},
      {{.beta1 = 1}, "beta1 is 1"},
      {{.beta1 = not_a_number}, "beta1 is nan"},
      {{.beta2 = -0.1}, "beta2 is -0.1"},
      {{.beta2 = 0.9999999999}, "too close to 1 for float"},
      {{.epsilon = 0}, "epsilon is 0"},
      {{.epsilon = 1e-60}, "epsilon is 1e-60, which is too small for float"},
      {{.weight_decay = -1}, "weight_decay is -1"},
  };
  Updater updater(model);
  for (const auto& wrong : cases) {
    EXPECT_ERROR((Trainer{model, CrossEntropy{}, wrong.first}), wrong.second);
    EXPECT_ERROR((Updater{model, wrong.first}), wrong.second);
    trainer.optimizer() = updater.optimizer() = wrong.first;
    EXPECT_ERROR(trainer.step(x, y), wrong.second);
    EXPECT_ERROR(trainer.fit(x, y), wrong.second);
    EXPECT_ERROR(updater.step(noise(58)), wrong.second);
  }
}

TEST_F(Refusal, OfAnInputThatIsNotFinite) {
  x[4 * 37 + 2] = not_a_number;
  EXPECT_EQ(error_from([&] { trainer.step(x, y); }),
            "Trainer::step: step 2 was not made, because its loss is not finite (NaN): sample 37 "
            "of x holds NaN at position 2");
  std::vector<float> gradient(58);
  EXPECT_TRUE(std::isnan(trainer.gradient(x, y, gradient)));
  EXPECT_TRUE(std::isnan(trainer.evaluate(x, y).loss));
}

TEST_F(Refusal, OfATargetThatIsNotFinite) {
  y[99] = -infinity;
  EXPECT_ERROR(trainer.step(x, y), "sample 49 of y holds -inf at position 1");
}

TEST_F(Refusal, OfAFiniteSampleThatOverflows) {
  x[4 * 21] = 1e30F;
  EXPECT_ERROR(trainer.step(x, y), "sample 21, whose values reach 1e+30, overflows float");
  EXPECT_ERROR(trainer.step({1e30F, 0, 0, 0}, {0, 0}), "sample 0, whose values");
  x[4 * 21] = 1e13F;
  EXPECT_ERROR(trainer.step(x, y), "squared norm is not finite (inf): sample 21,");
}

TEST_F(Refusal, OfAParameterThatIsNotFinite) {
  const float kept = std::exchange(model.parameters()[33], not_a_number);
  EXPECT_ERROR(trainer.step(x, y), "parameter 33 (a bias of Dense<8>, layer 1) is NaN");
  model.parameters()[33] = kept;
}

TEST(NotFinite, DivergenceBlamesNoSample) {
  for (const int batch_size : {1, 10}) {
    Model<Linear> model;
    Trainer trainer(model, MeanSquaredError{}, Adam{.learning_rate = 1e15});
    const std::string message =
        error_from([&] { trainer.fit(noise(200), noise(100), {.batch_size = batch_size}); });
    EXPECT_THAT(message, testing::HasSubstr("training has diverged"));
    EXPECT_THAT(message, testing::Not(testing::HasSubstr("sample")));
  }
}

TEST(NotFinite, FitNamesTheCallersSampleAndKeepsEarlierSteps) {
  std::vector<float> x = noise(200);
  const std::vector<float> y = noise(100);
  x[4 * 37] = not_a_number;
  Model<Small> model;
  Model<Small> twin;
  EXPECT_ERROR(SmallTrainer(model).fit(x, y, {.batch_size = 10, .shuffle = false}), "step 4 was");
  SmallTrainer(twin).fit(std::span(x).first(120), std::span(y).first(60),
                         {.batch_size = 10, .shuffle = false});
  EXPECT_EQ(parameters_of(model), parameters_of(twin));
  EXPECT_ERROR(SmallTrainer(model).fit(x, y, {.batch_size = 10}), "sample 37 of x");
}

TEST(NotFinite, UpdaterRefusesTheGradientAndKeepsItsState) {
  Model<Small> model;
  Model<Small> twin;
  Updater updater(model);
  std::vector<float> gradient = noise(58);
  gradient[57] = infinity;
  EXPECT_ERROR(updater.step(gradient), "Updater::step: step 1 was not made");
  EXPECT_ERROR(updater.step(gradient), "parameter 57 (a bias of Dense<2>, layer 2) is inf");
  gradient[57] = 1e21F;
  EXPECT_ERROR(updater.step(gradient), "squared norm is not finite in float");
  updater.step(noise(58));
  Updater(twin).step(noise(58));
  EXPECT_EQ(parameters_of(model), parameters_of(twin));
}

}  // namespace
}  // namespace kinglet::test
