// A data set of more than 2^31 values.

#include <algorithm>
#include <cmath>

#include "tests/interface/common.hpp"
#include "tests/support/zeros.hpp"

#if defined(__linux__)  // elsewhere, reading the zeros may take 8 GiB

namespace kinglet::test {
namespace {

// Only the last sample, which starts beyond value 2^31, is not 0.
TEST(HeavyDataSet, EveryCallReachesTheLastSample) {
  using Net = Chain<Input<1, 1024>, GlobalAvgPool, Normalize, Dense<1, NoBias>>;
  constexpr std::size_t samples = (std::size_t{1} << 21) + 3;
  constexpr auto count = static_cast<double>(samples);
  const Zeros x(samples * 1024);
  std::ranges::fill(x.values.last(1024), 2.0F);
  std::vector<float> y(samples);
  y.back() = 2;
  Model<Net> model;
  float& weight = model.parameters()[0];

  weight = 1;
  EXPECT_TRUE(model.predict(x.values) == y);
  std::vector<float> predicted(samples);
  Predictor<Net>{model}(x.values, predicted);
  EXPECT_TRUE(predicted == y);

  weight = 3;
  Trainer trainer(model, MeanSquaredError{}, Sgd{.learning_rate = 1});
  EXPECT_DOUBLE_EQ(trainer.evaluate(x.values, y).loss, 16 / count);
  static_assert(samples % 5 == 0);  // so whichever batch the shuffle picks, the step is the same
  const History history = trainer.fit(x.values, y, {.batch_size = samples / 5});
  EXPECT_NEAR(history.epochs.at(0).loss * count, 16, 1e-9);
  EXPECT_FLOAT_EQ(weight, static_cast<float>(3 - 16 / (count / 5)));

  weight = 1;
  set_normalization(model, x.values);
  EXPECT_FLOAT_EQ(model.predict(x.values.last(1024)).at(0), float(std::sqrt(count - 1)));
}

}  // namespace
}  // namespace kinglet::test

#endif
