#include "tests/interface/on_device.hpp"

namespace kinglet::test {
namespace {

using ObjectivesOnDevice = OnDevice;
using Pooled =
    Chain<Input<1, 4>, Conv<2, 2, Tanh>, MaxPool<2, Stride<1>>, Dropout<0.25>, Flatten, Dense<2>>;

// Enough samples for two slices on a CPU, and a partial panel everywhere.
TEST_P(ObjectivesOnDevice, AgreeWithOneThreadOfTheCpu) {
  const std::vector<float> x = noise(4 * 101);
  const std::vector<int> labels(101, 1);
  const auto run = [&](const ObjectiveOptions& options) {
    Model<Pooled> model(Seed{1});
    Model<Chain<Input<4>, BatchNorm>> normed;
    Variable<1> scale(0.5);
    const Objective<4, 1> objective(
        [&](auto point, auto label) {
          const auto shifted = normed(point) + scale() * normal_noise<4>();
          const auto value = pick(model(shifted), label);
          return pow(
              gradient(value, shifted) + floor(3 * detach(point)) * derivative(value, shifted, 1),
              2);
        },
        options);
    std::vector<float> results = objective.values(x, labels);
    Minimizer minimizer(Sgd{.learning_rate = 0.5}, model, normed, scale);
    for (int step = 0; step < 2; ++step) results.push_back(minimizer.step(objective(x, labels)));
    for (const auto& more : {parameters_of(model), normed.predict(x)}) {
      results.insert(results.end(), more.begin(), more.end());
    }
    return results;
  };
  EXPECT_LT(relative_error(run({.device = GetParam()}), run({.threads = 1})), reordering);
}

// Every tile of every slice adds to the weights' gradient once for each call.
TEST_P(ObjectivesOnDevice, AddTheGradientsOfSeveralCallsOverSeveralTiles) {
  const std::vector<float> x = noise(4 * (GetParam() == Device::cpu ? 9000 : 17'000));
  Model<Chain<Input<4>, Dense<2>>> model;
  const Objective<4> sums([&](auto point) { return model(point) + model(3 - point); },
                          {.device = GetParam()});
  Minimizer minimizer(Sgd{}, model);
  std::vector<float> gradient(10);
  const std::vector<float> expected{1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1, 1};
  for (int call = 0; call < 2; ++call) {
    minimizer.gradient(gradient, sums(x));
    EXPECT_LT(relative_error(gradient, expected), reordering);
  }
  if (GetParam() == Device::cpu) return;
  const Objective<4> on_cpu([&](auto point) { return model(point); });
  EXPECT_ERROR(minimizer.step(sums(x), on_cpu(x)), "must share a device");
}

KINGLET_ON_TESTED_DEVICES(ObjectivesOnDevice);

}  // namespace
}  // namespace kinglet::test
