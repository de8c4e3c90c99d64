// Initial weights by other schemes, starting again, and one layer's parameters.

#include <algorithm>
#include <cmath>

#include "tests/interface/common.hpp"
#include "tests/support/custom_layers.hpp"

namespace kinglet::test {
namespace {

using ::testing::Each;

// The weights of layer 1 have fans of 50 and 10,000, and those of layer 3 of 400 and 100. For
// PyTorch, the last layer's are 200 and 400: its first fan counts the outputs of a group.
using ManyWeights = Chain<Input<4, 5, 5>, Conv<400, 5, Groups<2>>, Flatten, Dense<100>, LayerNorm,
                          Reshape<100, 1>, ConvTranspose<100, 4, Groups<2>>>;

// The even moments of `weights / unit`, each within five standard errors.
void expect_moments(std::span<const float> weights, double unit, double second, double fourth,
                    double eighth) {
  const auto count = static_cast<double>(weights.size());
  const auto moment = [&](int power) {
    double sum = 0;
    for (const float weight : weights) sum += std::pow(weight / unit, power);
    return sum / count;
  };
  EXPECT_NEAR(moment(1), 0, 5 * std::sqrt(second / count));
  EXPECT_NEAR(moment(2), second, 5 * std::sqrt((fourth - second * second) / count));
  EXPECT_NEAR(moment(4), fourth, 5 * std::sqrt((eighth - fourth * fourth) / count));
}

TEST(Schemes, FollowPyTorchsDistributionsWithZeroBiases) {
  const Model<ManyWeights> glorot(Seed{1}, Glorot{});
  const Model<ManyWeights> kaiming(Seed{1}, Kaiming{});
  const struct {
    int layer;
    std::size_t weights;
    double fan_in, fan_out;
  } cases[] = {{1, 20'000, 50, 10'000}, {3, 40'000, 400, 100}, {6, 20'000, 200, 400}};
  for (const auto& [layer, weights, fan_in, fan_out] : cases) {
    expect_moments(glorot.parameters(layer).first(weights), std::sqrt(6 / (fan_in + fan_out)),
                   1.0 / 3, 1.0 / 5, 1.0 / 9);
    expect_moments(kaiming.parameters(layer).first(weights), std::sqrt(2 / fan_in), 1, 3, 105);
    EXPECT_THAT(glorot.parameters(layer).subspan(weights), Each(0));
    EXPECT_THAT(kaiming.parameters(layer).subspan(weights), Each(0));
  }
}

TEST(Schemes, LeaveOtherLayersAlone) {
  using Net = Chain<Input<2, 3>, LayerNorm, BatchNorm, PRelu, Custom<NeighbourProducts>>;
  EXPECT_EQ(parameters_of(Model<Net>(Seed{1}, Kaiming{})), parameters_of(Model<Net>(Seed{1})));
}

TEST(LayerParameters, AreCountedAsInTheSummaryAndCoverAContainer) {
  Model<Chain<Input<2>, Normalize, Residual<Dense<3>, Residual<LayerNorm>, Dense<2>>, Dense<1>>>
      model;
  const std::pair<int, std::size_t> expected[] = {{0, 0}, {0, 23}, {0, 9}, {9, 6},
                                                  {9, 6}, {15, 8}, {23, 3}};
  for (int layer = 1; const auto& [begin, size] : expected) {
    EXPECT_EQ(model.parameters(layer).data() - model.parameters().data(), begin) << layer;
    EXPECT_EQ(model.parameters(layer).size(), size) << layer;
    ++layer;
  }
  EXPECT_ERROR(model.parameters(0), "Model::parameters: there is no layer 0");
  EXPECT_ERROR(model.parameters(8), "they go from 1, after the Input, to 7");
}

TEST(Reset, KeepsTheSchemeTheSpansAndWhatDescribesTheData) {
  using Net = Chain<Input<2>, Normalize, Dense<2>>;
  const auto prepared = [](Model<Net> model) {
    set_normalization(model, noise(20));
    model.set_classes({"no", "yes"});
    return model;
  };
  const Model<Net> original = prepared(Model<Net>(Seed{1}, Kaiming{}));
  Model<Net> model;
  model = original;
  const std::span<float> span = model.parameters();
  model.reset(Seed{2});
  const Model<Net> expected = prepared(Model<Net>(Seed{2}, Kaiming{}));
  EXPECT_TRUE(std::ranges::equal(span, expected.parameters()));
  EXPECT_EQ(model.predict(noise(2)), expected.predict(noise(2)));
  EXPECT_EQ(model.classes(), expected.classes());
}

TEST(Reset, ATrainerThenGoesOnAsANewOneWould) {
  using Net = Chain<Input<4>, Dense<8, Tanh>, Dropout<0.2>, Dense<8, Tanh>, Dense<2>>;
  const std::vector x = noise(4 * 20);
  const std::vector y = noise(2 * 20, 2);
  const FitOptions options{.epochs = 3, .batch_size = 8, .validation = {x, y}, .patience = 5};
  const Adam adam{.schedule = {.warmup_steps = 5}};
  std::vector<float> gradient(Net::parameter_count);

  Model<Net> model(Seed{1});
  Trainer trainer(model, MeanSquaredError{}, adam);
  trainer.freeze(3, 4);
  trainer.fit(x, y, options);
  trainer.gradient(x, y, gradient);
  trainer.unfreeze(3);
  model.reset(Seed{2});
  trainer.reset();
  EXPECT_EQ(trainer.epochs(), 0);

  Model<Net> fresh(Seed{2});
  Trainer fresh_trainer(fresh, MeanSquaredError{}, adam);
  fresh_trainer.freeze(3, 4);
  fresh_trainer.unfreeze(3);
  EXPECT_EQ(trainer.gradient(x, y, gradient), fresh_trainer.gradient(x, y, gradient));
  EXPECT_EQ(trainer.fit(x, y, options).best_epoch, fresh_trainer.fit(x, y, options).best_epoch);
  EXPECT_EQ(parameters_of(model), parameters_of(fresh));
  EXPECT_ERROR(trainer.fit(x, y, {.on_epoch = [&](const Epoch&) { trainer.reset(); }}),
               "Trainer::reset: the Trainer is in the middle of a fit");
}

TEST(Reset, SoDoesAnUpdater) {
  Model<Small> model(Seed{1});
  Updater updater(model);
  updater.step(noise(58, 1));
  model.reset(Seed{2});
  updater.reset();
  updater.step(noise(58, 2));
  Model<Small> fresh(Seed{2});
  Updater<Small>(fresh).step(noise(58, 2));
  EXPECT_EQ(parameters_of(model), parameters_of(fresh));
}

}  // namespace
}  // namespace kinglet::test
