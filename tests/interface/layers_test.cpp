// What the sweeps leave out: extreme values, refusals, Normalize's setting, and the summary.

#include <sstream>
#include <stdexcept>

#include "src/graph/make_plan.hpp"
#include "tests/interface/common.hpp"
#include "tests/support/custom_layers.hpp"

namespace kinglet::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::IsNan;

static_assert(Chain<Input<2, 3>, LayerNorm, Normalize, Dropout<0>>::parameter_count == 12);
static_assert(Chain<Input<4>, Residual<Dense<3>, Residual<Dense<3>>, Dense<4>>>::parameter_count ==
              15 + 12 + 16);
static_assert(Chain<Input<24>, Reshape<2, -1, 3>, GlobalAvgPool, Dense<5>>::parameter_count == 15);
static_assert(Chain<Input<1, 5>, AvgPool<2, CeilMode, ExcludePad>>::output_size == 3);

TEST(Layers, WrongShapesAreRefusedAtRunTimeToo) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  const auto plan = [](Shape input, const LayerDescription& layer) { make_plan({input, {layer}}); };
  EXPECT_ERROR(plan({6}, {ReshapeSpec{{4, -1}}}), "Reshape<4, -1> (layer 1): the new shape must");
  EXPECT_ERROR(plan({6}, {ReshapeSpec{{7, -1}}}), "as many values as its 6-wide input");
  EXPECT_ERROR(plan({6}, {ReshapeSpec{{-1, -1}}}), "one that may be -1");
  EXPECT_ERROR(plan({6}, {ReshapeSpec{{0, 6}}}), "each at least 1");
  EXPECT_ERROR(plan({2, 3}, {PermuteSpec{{1, 1}}}), "each axis of its 2x3 input once");
  EXPECT_ERROR(plan({2, 3}, {PermuteSpec{{1, 2}}}), "counting from 0");
  EXPECT_ERROR(plan({2, 3}, {PermuteSpec{{0}}}), "counting from 0");
  EXPECT_ERROR(plan({6}, {DropoutSpec{1.5}}), "Dropout<1.5> (layer 1): the probability");
  EXPECT_ERROR(plan({6}, {DropoutSpec{not_a_number}}), "from 0 to 1");
  EXPECT_ERROR(plan({6}, {LayerNormSpec{-1}}), "not negative");
  EXPECT_ERROR(plan({6}, {GlobalAvgPoolSpec{}}), "its 6-wide input is flat");
  EXPECT_ERROR(plan({1, 9}, {AvgPoolSpec{{.kernel = 2, .dilation = 2}}}), "AvgPool takes only");
  EXPECT_ERROR(plan({1, 9}, {AvgPoolSpec{{.kernel = 2, .pad_after = 2}}}), "at most half");
  EXPECT_ERROR(plan({6}, {ResidualSpec{}, {}, {{DenseSpec{5}}}}),
               "Residual (layer 1): the 5-wide result of its layers cannot be added to its 6-wide");
  EXPECT_ERROR(plan({6}, {ResidualSpec{}, {}, {{FlattenSpec{}}, {ConvSpec{}}}}), "(layer 3)");
  EXPECT_ERROR(plan({6}, {FlattenSpec{}, {}, {{FlattenSpec{}}}}), "cannot hold other layers");
}

TEST(Layers, PermuteMovesChannelsFirst) {
  const Model<Chain<Input<1, 3, 2>, Permute<2, 0, 1>>> model;
  EXPECT_THAT(model.predict({0, 1, 2, 3, 4, 5}), ElementsAre(0, 2, 4, 1, 3, 5));
}

TEST(Layers, SoftmaxTakesExtremeLogits) {
  const Model<Chain<Input<3>, Softmax>> softmax;
  EXPECT_THAT(softmax.predict({1e8, 1e8, 1e8}), Each(FloatEq(1.0F / 3)));
  EXPECT_THAT(softmax.predict({-infinity, 1000, -1000}), ElementsAre(0, 1, 0));
  EXPECT_THAT(softmax.predict({0, not_a_number, 1}), Each(IsNan()));
  const Model<Chain<Input<3>, LogSoftmax>> log_softmax;
  EXPECT_THAT(log_softmax.predict({1e8, 1e8, 1e8}), Each(FloatEq(-1.0986123F)));
  EXPECT_THAT(log_softmax.predict({-infinity, 1000, -1000}), ElementsAre(-infinity, 0, -2000));
}

TEST(Layers, LayerNormStartsPlainAndKeepsItsDigitsFarFromZero) {
  const Model<Chain<Input<2>, LayerNormWithEpsilon<3>>> wide;
  EXPECT_THAT(parameters_of(wide), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(wide.predict({1e6, 1e6 + 2}), ElementsAre(-0.5, 0.5));
  const Model<Chain<Input<777>, LayerNorm>> model;
  EXPECT_THAT(model.predict(std::vector(777, 1234567.9F)), Each(0));
}

TEST(Layers, LongSumsKeepTheirDigits) {
  const Model<Chain<Input<1, 100, 100>, GlobalAvgPool>> model;
  // Runs of 64 terms, and then 157 of those, each sum within half an epsilon a term.
  EXPECT_NEAR(model.predict(std::vector(10'000, 0.1F))[0], 0.1, 0.1 * (64 + 157) * 0x1p-24);
}

// The gradient of the last parameter, when each output's is 0.1 and each input is -1.
template <class Net>
float last_gradient() {
  const Model<Net> model;
  std::vector<float> gradient(Net::parameter_count);
  Backprop(model).backward(std::vector(Net::input_size, -1.0F), std::vector(Net::output_size, 0.1F),
                           {.parameter_gradient = gradient});
  return gradient.back();
}

TEST(Layers, LongSumsOfAGradientKeepTheirDigits) {
  constexpr double tolerance = 2000 * (64 + 313) * 0x1p-24;
  using Line = Input<1, 20'000>;
  EXPECT_NEAR((last_gradient<Chain<Input<20'000, 2>, LayerNormWith<LastAxis>>>()), 2000, tolerance);
  EXPECT_NEAR((last_gradient<Chain<Line, ConvTranspose<1, 1>>>()), 2000, tolerance);
  EXPECT_NEAR((last_gradient<Chain<Line, BatchNorm>>()), 2000, tolerance);
  EXPECT_NEAR((last_gradient<Chain<Line, PRelu>>()), -2000, tolerance);
}

TEST(Normalize, StandardizesEachChannelAndSurvivesAConstantOne) {
  Model<Chain<Input<3, 2>, Normalize>> model;
  const std::vector<float> x{1, 1, 1e6, 1e6 + 4, 0.1F, 0.1F, 3, 3, 1e6 + 4, 1e6, 0.1F, 0.1F};
  EXPECT_EQ(model.predict(x), x);
  set_normalization(model, x);
  set_normalization(model, x);
  EXPECT_TRUE(model.parameters().empty());
  EXPECT_THAT(model.predict(x), ElementsAre(-1, -1, -1, 1, 0, 0, 1, 1, 1, -1, 0, 0));
  EXPECT_EQ(decltype(model)(model).predict(x), model.predict(x));
}

TEST(Normalize, ConstantWithinRoundingIsConstant) {
  using Net = Chain<Input<1>, Normalize>;
  Model<Net, double> doubles;
  set_normalization(doubles, {0.3, 0.1 + 0.2});
  EXPECT_NEAR(doubles.predict({0.31})[0], 0.01, 1e-15);
  Model<Net> floats;
  set_normalization(floats, {-1000, -1000.0001F, -999.9999F});
  EXPECT_THAT(floats.predict({-990}), ElementsAre(10));
  set_normalization(floats, {0x1p-100F, 0x3p-100F});  // small, yet far from constant
  EXPECT_THAT(floats.predict({0x4p-100F}), ElementsAre(2));
}

TEST(Normalize, TheLastOneTakesTheTargetsUnits) {
  Model<Chain<Input<2, 2>, Normalize, Normalize>> model;
  const std::vector<float> x{1, 3, 5, 5, 3, 1, 7, 7};
  const std::vector<float> y{100, 300, 9, 9, 100, 300, 9, 9};
  Trainer trainer(model, set_normalization(model, x, y));
  const std::vector<float> outputs{100, 300, 8, 8, 300, 100, 10, 10};
  EXPECT_EQ(model.predict(x), outputs);
  EXPECT_NEAR(trainer.evaluate(x, y).loss, (4 * 1 + 2 * 4) / 8.0, reordering);

  EXPECT_ERROR(set_normalization(model, y, {1, 2, 3, 4}), "x holds 2 samples but y holds 1");
  EXPECT_ERROR(set_normalization(model, {1, 2, 3, 4}, {1, infinity, 3, 4}), "of y holds an inf");
  EXPECT_EQ(model.predict(x), outputs);
  Model<Chain<Input<1>, Residual<Normalize>>> inner;
  EXPECT_ERROR(set_normalization(inner, {1}, {1}), "end the Chain with a Normalize");
}

TEST(Normalize, EachSeesWhatReachesItAndTrainingLeavesItAlone) {
  Model<Chain<Input<2>, Normalize, Residual<Dense<2, Tanh>, Normalize>, Normalize>> model;
  std::vector x = noise(2 * 300);
  for (float& value : x) value = 100 + 7 * value;
  set_normalization(model, x);
  const std::vector before = model.predict(x);
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < before.size(); i += 2) {
    sum += before[i];
    squares += before[i] * before[i];
  }
  EXPECT_NEAR(sum / 300, 0, reordering);
  EXPECT_NEAR(squares / 300, 1, reordering);

  const std::vector start = parameters_of(model);
  Trainer(model, MeanSquaredError{}, Adam{.weight_decay = 0.1}).step(x, x);
  EXPECT_NE(model.predict(x), before);
  std::ranges::copy(start, model.parameters().begin());
  EXPECT_EQ(model.predict(x), before);
}

TEST(Normalize, BadDataChangesNothing) {
  Model<Chain<Input<2>, Normalize, Apply<Pow<0.5>>, Normalize>> model;
  EXPECT_ERROR(set_normalization(model, {1, 2, 3, not_a_number}), "sample 1 of x holds NaN");
  EXPECT_ERROR(set_normalization(model, {1, 2, 3}), "set_normalization: x holds 3 values");
  EXPECT_ERROR(set_normalization(model, {1, 2, 3, 4}), "(layer 3) has no finite variance");
  EXPECT_THAT(model.predict({1, 0}), ElementsAre(1, 0));
  Model<Small> plain;
  EXPECT_ERROR(set_normalization(plain, {1, 2, 3, 4}), "no Normalize layer");
}

TEST(Summary, ListsEveryLayer) {
  struct Square {
    detail::Traced operator()(detail::Traced x) const { return x * x + 1; }
  };
  const Model<Chain<Input<1, 28, 28>, Conv<6, 5, LeakyRelu<0.2>>, Residual<Conv<6, 3, Pad<1>>>,
                    Flatten, Dense<10, Square>>>
      model;
  const std::string table =
      "#  Layer         Activation      Output   Parameters    FLOPs\n"
      "   Input                         1x28x28\n"
      "1  Conv<6, 5>    LeakyRelu<0.2>  6x24x24         156  172,800\n"
      "2  Residual                      6x24x24\n"
      "3    Conv<6, 3>                  6x24x24         330  373,248\n"
      "4  Flatten                       3456\n"
      "5  Dense<10>     functor         10           34,570   69,120\n"
      "   Total                                      35,056  615,168\n"
      "FLOPs are those of products with weights in one sample's forward pass.\n";
  EXPECT_EQ(summary_text(model), table);
  std::ostringstream stream;
  summary(model, stream);
  EXPECT_EQ(stream.str(), table);
  ::testing::internal::CaptureStdout();
  summary(model);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), table);
}

// The identity, times a weight that starts at 1, 2, 3... It throws on a 13 in either pass.
struct Wary {
  static constexpr std::string_view name = "Wary";
  static constexpr Shape output_shape(Shape input) { return input; }
  static constexpr auto parameters(Shape input) { return std::array{Parameter{"weight", input}}; }

  template <class T>
  static void initialize(Shape /*input*/, ParameterView<T> weights) {
    for (T next = 1; T & weight : weights) weight += next++;
  }
  static void forward(const auto& tile) {
    for (int sample = 0; sample < tile.samples; ++sample) {
      if (tile.x(0, sample) == 13) throw std::domain_error("forward");
      tile.y(0, sample) = tile.parameters[0] * tile.x(0, sample);
    }
  }
  static void backward(const auto& tile) {
    for (int sample = 0; sample < tile.samples; ++sample) {
      if (tile.x(1, sample) == 13) throw std::range_error("backward");
      tile.parameter_gradient[0] += tile.dy(0, sample) * tile.x(0, sample);
      tile.parameter_gradient[1] += 1;  // counts the samples that it is shown
    }
  }
};

TEST(CustomLayer, StartsAsItSaysAndSeesOnlyRealSamples) {
  Model<Chain<Input<2>, Custom<Wary>, Custom<NeighbourProducts>>> model;
  EXPECT_THAT(parameters_of(model),
              ElementsAre(1, 2, ::testing::AllOf(::testing::Ge(0.5), ::testing::Le(1)), 0.25));
  Trainer trainer(model, MeanSquaredError{});
  std::array<float, 4> gradient{};
  for (const std::size_t samples : {1U, 33U, 1001U}) {
    trainer.gradient(noise(2 * samples), noise(samples), gradient);
    EXPECT_EQ(gradient[1], static_cast<float>(samples));
  }
}

TEST(CustomLayer, AnExceptionLeavesTheTrainerAsItWas) {
  using Net = Chain<Input<2>, Custom<Wary>, Dense<64, Tanh>, Dense<2>>;
  Model<Net> model;
  Model<Net> undisturbed;
  Trainer trainer(model, MeanSquaredError{}, {.threads = 3});
  const std::vector x = noise(2 * 5000);
  std::vector bad = x;
  bad.back() = 13;
  EXPECT_THROW(trainer.step(bad, x), std::range_error);
  bad[bad.size() - 2] = 13;
  EXPECT_THROW(trainer.step(bad, x), std::domain_error);
  EXPECT_THROW(model.predict(bad), std::domain_error);
  trainer.step(x, x);
  Trainer(undisturbed, MeanSquaredError{}, {.threads = 3}).step(x, x);
  EXPECT_EQ(model.predict(x), undisturbed.predict(x));
}

}  // namespace
}  // namespace kinglet::test
