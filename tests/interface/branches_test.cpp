// Branches, nested chains and BatchNorm, as a user meets them.

#include <algorithm>
#include <cmath>

#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

template <int Channels, int Kernel, int Step = 1>
using ConvNorm = Block<Conv<Channels, Kernel, Stride<Step>, Pad<Kernel / 2>, NoBias>, BatchNorm>;

using ResNet =
    Chain<Input<3, 32, 32>, ConvNorm<16, 3>, Apply<Relu>,
          Add<Block<ConvNorm<32, 3, 2>, Apply<Relu>, ConvNorm<32, 3>>, ConvNorm<32, 1, 2>>,
          Apply<Relu>, GlobalAvgPool, Dense<10>>;
static_assert(ResNet::parameter_count ==
              (27 + 2) * 16 + (144 + 2) * 32 + (288 + 2) * 32 + (16 + 2) * 32 + 33 * 10);

using Critic =
    Chain<Input<11>,  // eight of state, three of action
          Concat<Block<Slice<0, 8>, Dense<64, Relu>>, Slice<8, 11>>, Dense<64, Relu>, Dense<1>>;
static_assert(Critic::parameter_count == 9 * 64 + 68 * 64 + 65);

struct Encoder : Chain<Input<4>, Dense<3, Tanh>> {};

using Nested = Chain<Input<4>, Encoder, Add<Block<Dense<2>, BatchNorm>, Dense<2>>, PRelu, Dense<1>>;

TEST(Branches, SummaryNumbersAContainerBeforeItsContents) {
  const std::string table = summary_text(Model<Nested>());
  EXPECT_EQ(table.substr(0, table.find("FLOPs are")),
            "#  Layer          Activation  Output  Parameters  FLOPs\n"
            "   Input                      4\n"
            "1  Block                      3\n"
            "2    Dense<3>     Tanh        3               15     24\n"
            "3  Add                        2\n"
            "4    Block                    2\n"
            "5      Dense<2>               2                8     12\n"
            "6      BatchNorm              2                4\n"
            "7    Dense<2>                 2                8     12\n"
            "8  PRelu                      2                2\n"
            "9  Dense<1>                   1                3      4\n"
            "   Total                                      40     52\n");
}

// Where each container's and each layer's parameters begin and end.
constexpr std::array<std::pair<int, int>, 9> nested_bounds{
    {{0, 15}, {0, 15}, {15, 35}, {15, 27}, {15, 23}, {23, 27}, {27, 35}, {35, 37}, {37, 40}}};

TEST(Branches, ParametersOfAContainerCoverItsContents) {
  Model<Nested> model;
  for (int layer = 1; const auto& [begin, end] : nested_bounds) {
    EXPECT_EQ(model.parameters(layer).data() - model.parameters().data(), begin) << layer;
    EXPECT_EQ(std::ssize(model.parameters(layer)), end - begin) << layer;
    ++layer;
  }
  EXPECT_THAT(model.parameters(6), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(model.parameters(8), Each(0.25));
  EXPECT_ERROR((void)model.parameters(10), "there is no layer 10");
}

TEST(Branches, FreezingAContainerFreezesItsContentsAlone) {
  for (int layer = 1; const auto& [begin, end] : nested_bounds) {
    Model<Nested> model;
    const std::vector start = parameters_of(model);
    // The decay moves any parameter that is not 0, and the gradient those that are.
    Trainer trainer(model, MeanSquaredError{}, Sgd{.learning_rate = 0.1, .weight_decay = 0.1});
    trainer.freeze(layer);
    trainer.step(noise(4 * 9), noise(9, 2));
    for (int i = 0; i < std::ssize(start); ++i) {
      EXPECT_EQ(model.parameters()[std::size_t(i)] == start[std::size_t(i)], i >= begin && i < end)
          << "layer " << layer << ", parameter " << i;
    }
    ++layer;
  }
}

TEST(Branches, BlocksAndNestedChainsChangeNothing) {
  const Model<Chain<Input<4>, Block<>, Chain<Input<4>, Block<Dense<8, Tanh>>>, Block<Dense<2>>>>
      nested(Seed{3});
  const Model<Small> plain(Seed{3});
  EXPECT_EQ(parameters_of(nested), parameters_of(plain));
  EXPECT_EQ(nested.predict(noise(4 * 5)), plain.predict(noise(4 * 5)));
}

struct Difference {
  auto operator()(auto a, auto b) const { return a - b; }
};

TEST(Branches, RecallGivesTheLatestValueInWrittenOrder) {
  // Each gives x * x - x of its own input, and the last Recall sees into the last of them.
  using Step = Block<Keep<"x">, Apply<Pow<2>>, Combine<Difference, Block<>, Recall<"x">>>;
  const Model<Chain<Input<1>, Concat<Block<Step, Step>, Recall<"x">, Block<>>>> model;
  EXPECT_THAT(model.predict({3}), ElementsAre(30, 6, 3));
}

TEST(Branches, CausalOutputsDependOnNoLaterInput) {
  const Model<Chain<Input<1, 7>, Conv<1, 3, Causal, Dilation<2>>>> model;
  std::vector<float> jacobian(7 * 7);
  Backprop(model).jacobian(noise(7), jacobian);
  for (std::size_t output = 0; output < 7; ++output) {
    for (std::size_t input = 0; input < 7; ++input) {
      const bool is_tap = input == output || input + 2 == output || input + 4 == output;
      EXPECT_EQ(jacobian[7 * output + input] != 0, is_tap) << output << " by " << input;
    }
  }
}

TEST(Branches, FirstOfEqualExtremesGetsTheGradient) {
  const Model<Chain<Input<2, 1, 2>, Concat<ReduceMax<0, 2>, ReduceMin<2, 0>>>> model;
  std::vector<float> jacobian(2 * 2 * 4);
  Backprop(model).jacobian({1, 5, 5, 1, 5, 1, 1, 5}, jacobian);
  EXPECT_THAT(jacobian, ElementsAre(0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0));
}

// With a momentum of 1, a step leaves the statistics of its batch: a mean of 3 and a variance of 4.
class RunningStatistics : public ::testing::Test {
 protected:
  using Net = Chain<Input<1>, BatchNormWith<Epsilon<0>, Momentum<1>>>;
  Model<Net> model;
  Trainer<Net, MeanSquaredError, Sgd> trainer{model, {}, Sgd{.learning_rate = 0}};
  const std::vector<float> x{1, 3, 5};
  const std::vector<float> zeros{0, 0, 0};

  static auto are(const std::vector<float>& values) { return Pointwise(FloatNear(1e-6F), values); }
};

TEST_F(RunningStatistics, MoveInAStepAndNowhereElse) {
  std::vector<float> gradient(2);
  EXPECT_NEAR(trainer.gradient(x, zeros, gradient), 1, 1e-6);
  EXPECT_NEAR(trainer.evaluate(x, zeros).loss, 35.0 / 3, 1e-5);
  EXPECT_THAT(model.predict(x), are(x));
  EXPECT_NEAR(trainer.step(x, zeros), 1, 1e-6);
  EXPECT_THAT(model.predict(x), are({-1, 0, 1}));
  EXPECT_THAT(Model(model).predict(x), are({-1, 0, 1}));
  model.reset(Seed{1});
  EXPECT_THAT(model.predict(x), are(x));
}

TEST_F(RunningStatistics, IgnoreTheSamplesWeights) {
  EXPECT_NEAR(trainer.step(x, zeros, {1, 0, 0}), 1.5, 1e-6);
  EXPECT_THAT(model.predict(x), are({-1, 0, 1}));
}

TEST_F(RunningStatistics, StayAfterARefusedStep) {
  EXPECT_ERROR(trainer.step(x, {0, 1e30F, 0}), "finite");
  EXPECT_THAT(model.predict(x), are(x));
}

TEST_F(RunningStatistics, AreWhatBackpropUsesEvenForOneSample) {
  Backprop backprop(model);
  trainer.step(x, zeros);
  std::vector<float> y(1);
  std::vector<float> of_parameters(2);
  std::vector<float> of_input(1);
  backprop.forward({9}, y);
  backprop.backward({9}, {1}, {.parameter_gradient = of_parameters, .input_gradient = of_input});
  EXPECT_THAT(y, are({3}));
  EXPECT_THAT(of_parameters, are({3, 1}));
  EXPECT_THAT(of_input, are({0.5}));
  EXPECT_THAT(model.predict(x), are({-1, 0, 1}));
}

}  // namespace
}  // namespace kinglet::test
