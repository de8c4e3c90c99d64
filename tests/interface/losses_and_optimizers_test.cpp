// The edges. tests/pytorch/training_test.cpp checks ordinary values.

#include <cmath>
#include <numbers>

#include "src/cli/networks/loss_samplers.hpp"
#include "tests/interface/common.hpp"
#include "tests/support/comparison.hpp"

namespace kinglet::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Losses, MatchTheReferenceOnEveryInstructionSet) {
  for (const detail::Workload& sampler : detail::loss_samplers()) {
    SCOPED_TRACE(sampler.name);
    Comparison(sampler.network, sampler.loss, 1).check(cpu_backends());
    const Comparison comparison(sampler.network, sampler.loss, 150);
    comparison.check(cpu_backends(2));
    comparison.check_training(cpu_backends(), sampler.batch_size);
  }
}

TEST(Losses, BinaryCrossEntropyAtZeroAndAtHugeLogits) {
  const auto at = [](float logit, double target) {
    const auto [value, slope] =
        value_and_derivative([=](auto x) { return BinaryCrossEntropy{}(x, target); }, logit);
    return std::array{value, slope};
  };
  const auto log_two = testing::FloatEq(std::numbers::ln2_v<float>);
  EXPECT_THAT(at(0, 0), ElementsAre(log_two, 0.5));
  EXPECT_THAT(at(-0.0F, 1), ElementsAre(log_two, -0.5));
  EXPECT_THAT(at(1e30F, 0), ElementsAre(1e30F, 1));
  EXPECT_THAT(at(-1e30F, 1), ElementsAre(1e30F, -1));
  EXPECT_THAT(at(30, 1),
              ElementsAre(testing::FloatEq(std::exp(-30.0F)), testing::FloatEq(-std::exp(-30.0F))));
}

TEST(Losses, BinaryCrossEntropyHasAnAccuracyAndTakesProbabilities) {
  Model<Chain<Input<2>, Flatten>> model;
  Trainer trainer(model, BinaryCrossEntropy{});
  EXPECT_EQ(trainer.evaluate({2, -1, -3, 0.5F}, {1, 0, 1, 0.9F}).accuracy, 0.75);
  EXPECT_ERROR(trainer.step({1, 1, 1, 1}, {1, 0, 1, -1}), "sample 1 has the target -1");
}

TEST(Losses, CrossEntropyAllowsAClassToBeRuledOut) {
  Model<Chain<Input<3>, Flatten>> model;
  Trainer trainer(model, CrossEntropy{.class_weights = {3, 1, 1}});
  EXPECT_NEAR(trainer.evaluate({1e8F, -infinity, 1e8F}, {0}).loss, std::numbers::ln2, reordering);
}

TEST(Losses, RefuseBadSettings) {
  Model<Small> model;
  EXPECT_ERROR((Trainer{model, Huber{0}}), "Huber's delta is 0");
  EXPECT_ERROR((Trainer{model, CrossEntropy{1.5}}), "label_smoothing is 1.5");
  EXPECT_ERROR((Trainer{model, CrossEntropy{0, {1, 2, 3}}}),
               "3 class_weights, but the network has 2");
  EXPECT_ERROR((Trainer{model, CrossEntropy{0, {1, -2}}}), "class_weights[1] is -2");
  EXPECT_ERROR((Trainer{model, CrossEntropy{0, {0, 0}}}), "largest class weight is 0");
}

TEST(SampleWeights, AreChecked) {
  Model<Small> model;
  SmallTrainer trainer(model);
  EXPECT_ERROR(trainer.step(noise(8), noise(4), {1}), "x holds 2 samples but there are 1 weights");
  EXPECT_ERROR(trainer.step(noise(8), noise(4), {1, -1}), "sample 1 has the weight -1");
  EXPECT_ERROR(trainer.evaluate(noise(8), noise(4), {infinity, 1}), "sample 0 has the weight inf");
  EXPECT_ERROR(trainer.fit(noise(8), noise(4), {.weights = {1, not_a_number}}), "weight nan");
  EXPECT_ERROR(trainer.fit(noise(8), noise(4), {.weights = noise<double>(2)}),
               "weights holds double values where float ones are needed");
  EXPECT_ERROR(trainer.fit(noise(8), noise(4), {.weights = {0, 0}}), "have a weight of 0");
  EXPECT_ERROR(trainer.evaluate(noise(8), noise(4), {0, 0}), "have a weight of 0");
  EXPECT_EQ(parameters_of(model), parameters_of(Model<Small>()));
}

TEST(SampleWeights, ABatchWithNoneHasNoLossAndNoGradient) {
  Model<Small> model;
  Trainer trainer(model, CrossEntropy{.label_smoothing = 0.1, .class_weights = {0, 1}});
  std::vector<float> gradient = noise(Small::parameter_count);
  EXPECT_EQ(trainer.gradient(noise(8), {0, 0}, gradient), 0);
  EXPECT_THAT(gradient, Each(0));
  EXPECT_EQ(trainer.step(noise(8), {1, 1}, {0, 0}), 0);
  EXPECT_EQ(parameters_of(model), parameters_of(Model<Small>()));
}

TEST(SampleWeights, FollowTheirSamplesThroughAShuffle) {
  Model<Small> model;
  Trainer trainer(model, MeanSquaredError{}, Adam{.learning_rate = 0});
  const std::vector<float> x = noise(4 * 50);
  const std::vector<float> y = noise(2 * 50);
  std::vector<float> weights = noise(50, 2);
  for (float& weight : weights) weight = std::max(weight, 0.0F);
  const History history =
      trainer.fit(x, y, {.batch_size = 3, .weights = weights, .validation = {x, y, weights}});
  const double mean = trainer.evaluate(x, y, weights).loss;
  EXPECT_NEAR(history.epochs.at(0).loss / mean, 1, reordering);
  EXPECT_EQ(history.epochs.at(0).validation_loss, mean);
}

TEST(SampleLosses, CheckAndBlameTheirOwnTargets) {
  Model<Small> model;
  Trainer trainer(model,
                  SampleLoss<3>([](auto output, auto target) { return output[0] * target[2]; }));
  EXPECT_ERROR(trainer.step(noise(8), noise(4)), "no multiple of the 3 in one sample");
  EXPECT_ERROR(trainer.step(noise(8), {not_a_number, 0, 0, 0, 0, infinity}),
               "sample 1 of y holds inf at position 2");
}

TEST(Optimizers, RefuseBadSettings) {
  Model<Small> model;
  EXPECT_ERROR((Updater{model, Sgd{.nesterov = true}}), "Sgd's momentum is 0, but nesterov");
  EXPECT_ERROR((Updater{model, Sgd{.momentum = -1}}), "Sgd's momentum is -1");
  EXPECT_ERROR((Updater{model, AdamW{.beta2 = 1}}), "AdamW's beta2 is 1");
  EXPECT_ERROR((Updater{model, Adam{.l1_penalty = -1}}), "l1_penalty is -1");
  EXPECT_ERROR((Updater{model, Adam{.l2_penalty = infinity}}), "l2_penalty is inf");
  EXPECT_ERROR((Updater{model, Adam{.clip_norm = not_a_number}}), "clip_norm is nan");
  EXPECT_ERROR((Updater{model, Adam{.schedule = {.warmup_steps = -5}}}), "warmup_steps is -5");
  EXPECT_ERROR((Updater{model, Adam{.schedule = {.decay_factor = 2}}}), "decay_factor is 2");
}

TEST(Optimizers, TheCosineStaysOnItsFloor) {
  Model<Chain<Input<1>, Dense<1, NoBias>>, double> model;
  Updater updater(model,
                  Sgd{.learning_rate = 1, .schedule = {.cosine_steps = 2, .cosine_floor = 0.5}});
  for (const double rate : {1.0, 0.75, 0.5, 0.5, 0.5}) {
    model.parameters()[0] = 0;
    updater.step({-1});
    EXPECT_DOUBLE_EQ(model.parameters()[0], rate);
  }
}

TEST(Optimizers, BlameThePenaltiesForTheirOverflow) {
  Model<Small> model;
  const Sgd sgd{.l2_penalty = 1e30};
  EXPECT_ERROR(Trainer(model, MeanSquaredError{}, sgd).step(noise(8), noise(4)),
               "the penalties overflow float");
  EXPECT_ERROR(Updater(model, sgd).step(noise(58)), "the penalties overflow float");
}

TEST(FrozenLayers, AreCheckedAndHaveNoPartInARefusal) {
  Model<Chain<Input<4>, Dense<8>, Apply<Tanh>, Dense<2>>> model;
  Updater updater(model, AdamW{});
  EXPECT_ERROR(updater.freeze(0), "there is no layer 0; they go from 1, after the Input, to 3");
  EXPECT_ERROR(updater.unfreeze(1, 4), "there is no layer 4");
  EXPECT_ERROR(updater.freeze(3, 1), "comes after the last");
  EXPECT_ERROR(updater.freeze(2), "(layer 2) has no parameters");

  const std::vector<float> before = parameters_of(model);
  std::vector<float> gradient = noise(58);
  gradient[39] = gradient[40] = not_a_number;
  updater.freeze(1, 2);
  EXPECT_ERROR(updater.step(gradient), "that of parameter 40 ");
  gradient[40] = 1;
  updater.step(gradient);
  for (std::size_t i = 0; i < 58; ++i) EXPECT_EQ(model.parameters()[i] == before[i], i < 40) << i;
  const std::vector<float> after = parameters_of(model);
  updater.freeze(3);
  updater.step(gradient);
  EXPECT_EQ(parameters_of(model), after);
}

TEST(FrozenLayers, AResidualTakesItsLayersAlong) {
  Model<Chain<Input<1>, Dense<1, NoBias>, Residual<Dense<1, NoBias>, Dense<1, NoBias>>,
              Dense<1, NoBias>>>
      model;
  std::ranges::fill(model.parameters(), 0);
  Updater updater(model, Sgd{1});
  updater.freeze(2);
  updater.step({1, 1, 1, 1});
  updater.unfreeze(4);
  updater.step({1, 1, 1, 1});
  EXPECT_THAT(parameters_of(model), ElementsAre(-2, 0, -1, -2));
}

// A linear layer's Jacobian is its weights. These rows take more than one pass.
TEST(Jacobian, OfALinearLayerIsItsWeights) {
  const Model<Chain<Input<700>, Dense<3, NoBias>>> model;
  constexpr std::size_t samples = 130;
  std::vector<float> jacobians(samples * 2100, not_a_number);
  Backprop backprop(model);
  backprop.jacobian(noise(samples * 700), jacobians);
  for (std::size_t i = 0; i < jacobians.size(); ++i) {
    ASSERT_EQ(jacobians[i], model.parameters()[i % 2100]) << i;
  }
  EXPECT_ERROR(backprop.jacobian(noise(700), jacobians),
               "needs 1 samples x 3 outputs x 700 inputs");
  EXPECT_ERROR(backprop.jacobian(noise(700), Array<float>({700, 3}, noise(2100))),
               "is a 700x3 row-major matrix");
}

}  // namespace
}  // namespace kinglet::test
