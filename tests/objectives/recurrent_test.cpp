// A derivative through an Lstm or a Gru runs other code than the layer alone does.

#include <gmock/gmock.h>

#include <kinglet/kinglet.hpp>

#include "tests/support/comparison.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

TEST(RecurrentObjective, ItsGradientIsThatOfBackpropagation) {
  using Net = Chain<Input<2, 5>, Gru<2, InitialState, Bidirectional>, Lstm<3, Bidirectional>>;
  Model<Net, double> model(Seed{1});
  for (double& parameter : model.parameters()) parameter += 0.1;
  const Values x{0.5, -1, 0.25, 2, 1, -0.5, 0, 1.5, -2, 0.75};
  Backprop backprop(model);
  Values dy(Net::output_size);
  backprop.forward(x, dy);
  for (double& y : dy) y *= 2;
  Values expected(x.size());
  backprop.backward(x, dy, {.input_gradient = expected});

  const BasicObjective<double, 10> slopes(
      [&](auto input) { return gradient(sum(pow(model(input), 2)), input); });
  EXPECT_TRUE(all_near(slopes.values(x), expected, 1e-14));
}

TEST(RecurrentObjective, OnlyADerivativeLimitsTheLength) {
  const Model<Chain<Input<1, 257>, Gru<1, LastStep>>> model(Seed{1});
  const std::vector<float> x(257, 0.5F);
  const Objective<257> plain([&](auto input) { return model(input); });
  EXPECT_EQ(plain.values(x), model.predict(x));
  EXPECT_THAT(error_from([&] {
                Objective<257>([&](auto input) { return derivative(model(input), input, 0); });
              }),
              testing::HasSubstr("the 257 steps of layer 1"));
}

}  // namespace
}  // namespace kinglet::test
