#include <gmock/gmock.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <deque>
#include <filesystem>
#include <kinglet/detail/float_mode.hpp>
#include <kinglet/kinglet.hpp>
#include <thread>

#include "src/formats/safetensors/stored_model.hpp"
#include "tests/support/custom_layers.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/expected.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

using Net = Chain<Input<4>, Dense<9, Tanh>, Dense<2>>;

static_assert(std::is_nothrow_move_constructible_v<Predictor<Net>> &&
              std::is_nothrow_move_assignable_v<Predictor<Net>> &&
              std::is_nothrow_swappable_v<Predictor<Net>>);
static_assert(std::is_nothrow_move_constructible_v<AnyPredictor> &&
              std::is_nothrow_move_assignable_v<AnyPredictor> &&
              std::is_nothrow_swappable_v<AnyPredictor>);

template <class Network>
Model<Network> model_with(const std::vector<float>& parameters) {
  Model<Network> model;
  std::ranges::copy(parameters, model.parameters().begin());
  return model;
}

class PredictorTest : public ::testing::Test {
 protected:
  std::vector<float> outputs_of(Predictor<Net>& predictor) const {
    std::vector<float> y(expected.outputs.size());
    predictor(x, y);
    return y;
  }

  Expected expected{detail::describe<Net>(), 37};
  std::vector<float> x = converted<float>(expected.inputs);
  Model<Net> model = model_with<Net>(converted<float>(expected.stored));
  Predictor<Net> predict{model};
};

TEST_F(PredictorTest, IsASnapshotUntilUpdated) {
  const Model<Net> original = model;
  std::ranges::fill(model.parameters(), 0.0F);
  EXPECT_TRUE(expected.matches(outputs_of(predict)));
  Predictor copy = predict;
  predict.update(model);
  EXPECT_THAT(outputs_of(predict), ::testing::Each(0.0F));
  EXPECT_TRUE(expected.matches(outputs_of(copy)));
  swap(copy, predict);
  EXPECT_TRUE(expected.matches(outputs_of(predict)));
  copy.update(original);
  EXPECT_EQ(outputs_of(copy), outputs_of(predict));
}

TEST_F(PredictorTest, CopiesRunOnManyThreads) {
  const std::vector<float> alone = outputs_of(predict);
  std::array<int, 4> agreements{};
  std::vector<std::thread> threads;
  threads.reserve(agreements.size());
  for (int& count : agreements) {
    threads.emplace_back([&, own = predict]() mutable {
      for (int i = 0; i < 200; ++i) count += outputs_of(own) == alone ? 1 : 0;
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(agreements, ::testing::Each(200));
}

TEST_F(PredictorTest, TakesEveryFormOfData) {
  std::vector<float> y(2);
  predict({x[0], x[1], x[2], x[3]}, y);
  EXPECT_TRUE(expected.matches(y));

  y.assign(4, 0);
  predict(std::deque<std::array<float, 4>>{{x[0], x[1], x[2], x[3]}, {x[4], x[5], x[6], x[7]}}, y);
  EXPECT_TRUE(expected.matches(y));

  std::vector<float> both(x.begin(), x.begin() + 4);
  predict(both, std::span(both).first(2));
  both.resize(2);
  EXPECT_TRUE(expected.matches(both));
  EXPECT_NO_THROW(predict(std::span<float>(), std::span<float>()));
}

TEST_F(PredictorTest, NamesWhatIsWrong) {
  std::vector<float> y(2, 7);
  EXPECT_THAT(error_from([&] { predict({1, 2, 3}, y); }),
              HasSubstr("Predictor: x holds 3 values, which is no multiple of the 4"));
  EXPECT_THAT(error_from([&] { predict(x, y); }), HasSubstr("x holds 37 samples but y holds 1"));
  EXPECT_THAT(error_from([&] { predict(std::vector<std::array<float, 3>>(4), y); }),
              HasSubstr("transposed"));
  EXPECT_THAT(error_from([&] { predict(x, std::span(x).first(74)); }), HasSubstr("y overlaps x"));
  const Predictor heir = std::move(predict);
  EXPECT_THAT(error_from([&] { predict({1, 2, 3, 4}, y); }), HasSubstr("moved from"));
  EXPECT_THAT(y, ElementsAre(7, 7));
  predict = heir;
  EXPECT_TRUE(expected.matches(outputs_of(predict)));
}

TEST(Predictor, FoldsABatchNormAnewAtEachUpdate) {
  using Normed = Chain<Input<1>, Dense<1, NoBias>, BatchNormWith<Epsilon<3.0>>, Apply<Relu>,
                       BatchNormWith<Epsilon<15.0>>>;
  Predictor predict(model_with<Normed>({1, 1, 0, 1, 0}));
  std::vector<float> y(2);
  predict({8, -8}, y);
  EXPECT_THAT(y, ElementsAre(1, 0));
  predict.update(model_with<Normed>({3, 2, 4, 8, -1}));
  predict({8, -8}, y);
  EXPECT_THAT(y, ElementsAre(55, -1));
}

TEST(Predictor, NanPassesReluAndMaxPool) {
  Predictor predict(model_with<Chain<Input<1, 6>, Conv<1, 1, Relu, NoBias>, MaxPool<2>>>({1}));
  std::vector<float> y(3);
  predict({NAN, 1, -2, -3, 4, NAN}, y);
  EXPECT_THAT(y, ElementsAre(IsNan(), 0, IsNan()));
}

TEST(Predictor, FlushesSubnormalsAndRestoresTheCallersMode) {
  Predictor predict(model_with<Chain<Input<1>, Dense<1, NoBias>>>({1e-20F}));
  std::vector<float> y(1);
  std::fesetround(FE_UPWARD);
  const std::uint64_t before = detail::read_mode();
  predict({1e-20F}, y);
  const std::uint64_t after = detail::read_mode();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(after, before);
  EXPECT_EQ(y[0], 0);
}

class AnyPredictorTest : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  std::filesystem::path path = std::filesystem::path(::testing::TempDir()) /
                               ("kinglet-any-" + std::to_string(getpid()) + ".safetensors");
};

TEST_F(AnyPredictorTest, RunsAFileOfEitherPrecisionWithItsTracedActivations) {
  for (const detail::Workload& sampler : detail::layer_samplers()) {
    const Expected expected(sampler.network, 19);
    for (const bool is_double : {false, true}) {
      detail::write_model_file({sampler.network, expected.stored, is_double}, path);
      AnyPredictor predict(path);
      EXPECT_EQ(predict.input_shape(), expected.plan.input_shape);
      EXPECT_EQ(predict.output_shape(), expected.plan.output_shape);
      EXPECT_EQ(predict.input_size() * 19, expected.inputs.size());
      std::vector<float> y(19 * predict.output_size());
      predict(converted<float>(expected.inputs), y);
      EXPECT_TRUE(expected.matches(y));

      Values precise(y.size());
      BasicAnyPredictor<double>{path}(expected.inputs, precise);
      EXPECT_TRUE(expected.matches(precise));
    }
  }
}

TEST_F(AnyPredictorTest, RefusesAUsersLayerByName) {
  save(Model<Chain<Input<4>, Custom<NeighbourProducts>>>(), path);
  EXPECT_THAT(error_from([&] { AnyPredictor{path}; }),
              HasSubstr("\"NeighbourProducts\" is a user's own"));
}

TEST_F(AnyPredictorTest, ListsClassesAndRefusesWhatItCannotRun) {
  EXPECT_THAT(error_from([&] { AnyPredictor{path}; }), HasSubstr(path.string()));
  detail::write_model_file({{{1}, {dense(2)}}, {1, 1e300, 0, 0}, true, {"cat", "dog"}}, path);
  EXPECT_THAT(error_from([&] { AnyPredictor{path}; }), HasSubstr("value 1 is 1e+300"));
  const BasicAnyPredictor<double> predict(path);
  EXPECT_THAT(std::vector(predict.classes().begin(), predict.classes().end()),
              ElementsAre("cat", "dog"));
}

}  // namespace
}  // namespace kinglet::test
