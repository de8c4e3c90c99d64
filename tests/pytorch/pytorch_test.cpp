// Whole networks, through the public interface, against the fixtures of make_fixtures.py.

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <kinglet/kinglet.hpp>
#include <map>
#include <sstream>

#include "src/graph/make_plan.hpp"
#include "src/model/model_state.hpp"
#include "tests/support/comparison.hpp"

namespace kinglet::test {
namespace {

std::map<std::string, Values> read_fixture(const std::string& name) {
  std::map<std::string, Values> rows;
  std::ifstream file(KINGLET_TESTS_DIR "/pytorch/" + name + ".txt");
  for (std::string line, key; std::getline(file, line);) {
    std::istringstream words(line);
    words >> key;
    for (std::string word; words >> word;) rows[key].push_back(std::stod(word));
  }
  return rows;
}

template <class T>
std::vector<T> as(const Values& values) {
  std::vector<T> result;
  for (const double value : values) result.push_back(static_cast<T>(value));
  return result;
}

template <class Net, class T, class Loss>
void expect_same_in(const std::map<std::string, Values>& rows, const Loss& loss, Adam adam,
                    int frozen) {
  // A hundred roundings in float; in double, the fixtures' 14 digits set the limit.
  const double relative = std::is_same_v<T, float> ? 1.2e-5 : 1e-12;
  const auto near = [&](const auto& actual, const char* key) {
    const Values& expected = rows.at(key);
    return all_near(to_values(actual), expected, relative * largest_magnitude(expected)) << key;
  };
  const auto x = as<T>(rows.at("x"));
  const auto y = as<std::conditional_t<std::is_same_v<Loss, CrossEntropy>, int, T>>(rows.at("y"));
  Model<Net, T> model;
  ASSERT_EQ(rows.at("start").size(), Net::parameter_count);
  std::ranges::copy(as<T>(rows.at("start")), model.parameters().begin());
  const auto& state = detail::Access::core(model).state("test");
  const bool has_running = rows.contains("running");
  if (state->plan.fixed_count > 0 && !has_running) set_normalization(model, x);
  EXPECT_TRUE(near(model.predict(x), "outputs"));

  Trainer trainer(model, loss, adam);
  std::vector<T> gradient(Net::parameter_count);
  trainer.gradient(x, y, gradient);
  EXPECT_TRUE(near(gradient, "gradient"));
  std::vector<T> losses;
  for (int step = 0; step < 10; ++step) {
    if (frozen > 0 && step == 5) trainer.freeze(frozen);
    losses.push_back(trainer.step(x, y));
  }
  EXPECT_TRUE(near(losses, "losses"));
  EXPECT_TRUE(near(model.parameters(), "end"));
  if (!has_running) return;
  EXPECT_TRUE(near(std::span(state->stored).subspan(Net::parameter_count), "running"));
  EXPECT_TRUE(near(model.predict(x), "end_outputs"));
}

// The layer with the number `frozen` is frozen for the second half of the steps.
template <class Net, class Loss>
void expect_same(const std::string& fixture, const Loss& loss, Adam adam, int frozen = 0) {
  const auto rows = read_fixture(fixture);
  expect_same_in<Net, float>(rows, loss, adam, frozen);
  expect_same_in<Net, double>(rows, loss, adam, frozen);
}

struct Swish {
  auto operator()(auto x) const { return x * sigmoid(1.702 * x); }
};

struct Quartic {
  auto operator()(auto prediction, auto target) const { return pow(prediction - target, 4); }
};

TEST(PyTorch, DenseWithAdamsDefaults) {
  using Net = Chain<Input<4>, Dense<9, Tanh>, Dense<7, Sigmoid>, Dense<3>>;
  expect_same<Net>("dense", MeanSquaredError{}, Adam{});
}

TEST(PyTorch, ImageClassifier) {
  using Net = Chain<Input<2, 7, 10>, Conv<3, 3, Relu, Pad<1>>, MaxPool<2>,
                    Conv<4, Size{2, 3}, Relu, Stride<Size{1, 2}>>, Flatten, Dense<5>>;
  expect_same<Net>("image", CrossEntropy{}, Adam{.learning_rate = 1e-2});
}

TEST(PyTorch, SignalWithAUsersFunctors) {
  using Net = Chain<Input<4, 12>, Conv<6, 3, Swish, Stride<2>, Pad<2>, Dilation<2>, Groups<2>>,
                    MaxPool<3, Stride<2>, Pad<1>, CeilMode>, Flatten, Dense<2, NoBias>>;
  expect_same<Net>("signal", Quartic{}, Adam{3e-3, 0.8, 0.99, 1e-6, 0.1});
}

TEST(PyTorch, AveragesAndAResidual) {
  using Net = Chain<Input<6, 6, 2>, Permute<2, 0, 1>, Normalize,
                    Conv<4, 3, Relu6, Pad<1>, Groups<2>, NoBias>,
                    AvgPool<3, Stride<2>, Pad<1>, CeilMode>, Residual<Conv<4, 1, Gelu>>,
                    AvgPool<Size{2, 3}, Stride<2>, Pad<1>, CeilMode, ExcludePad>, Apply<Silu>,
                    GlobalAvgPool, Dense<3>, LogSoftmax>;
  expect_same<Net>("averages", CrossEntropy{}, Adam{.epsilon = 1e-3});
}

TEST(PyTorch, NormsAndNestedResiduals) {
  using Net = Chain<Input<3>, Dense<12, LeakyRelu<0.3>>, Reshape<3, 4>, LayerNorm, Softmax,
                    AvgPool<3, Stride<2>, CeilMode>, Flatten,
                    Residual<LayerNormWithEpsilon<0.01>, Residual<Dense<6, Elu>>, Apply<Softplus>>,
                    Dropout<0>, Dense<2, GeluTanh>>;
  expect_same<Net>("norms", MeanSquaredError{}, Adam{.epsilon = 1e-3});
}

TEST(PyTorch, BranchesAndBatchNormsOfWhichOneFreezes) {
  using Main = Block<Conv<4, 3, Stride<2>, Pad<1>, Reflect>,
                     BatchNormWith<Epsilon<0.01>, Momentum<0.3>>, PRelu>;
  using Net = Chain<Input<2, 4, 5>, Conv<3, 3, Pad<1>, NoBias>, BatchNorm, Apply<Relu>,
                    Add<Main, Conv<4, 1, Stride<2>>>,
                    Multiply<Block<>, Block<ReduceMean<1, 2>, Conv<4, 1, Sigmoid>>>, Flatten,
                    Dense<5>, BatchNorm, Dense<3>>;
  expect_same<Net>("batch_norms", CrossEntropy{}, Adam{.learning_rate = 1e-2, .epsilon = 1e-2}, 2);
}

TEST(PyTorch, TransposedConvAndPaddedImages) {
  using Net = Chain<Input<4, 2, 3>,
                    ConvTranspose<6, Size{3, 2}, Tanh, Stride<Size{2, 3}>, Pad<Size{1, 0}>,
                                  OutputPad<Size{1, 2}>, Groups<2>>,
                    Conv<2, 3, Stride<2>, Pad<1>, Circular>, Upsample<Size{2, 1}>,
                    Padding<Size{1, 0}, Size{0, 2}, Edge>, LayerNormWith<LastAxis, NoBias>,
                    Padding<1>, Slice<1, 6, 2>, LayerNormWith<NoWeight>, ReduceSum<0, 2>>;
  expect_same<Net>("decoder", MeanSquaredError{}, Adam{.epsilon = 1e-2});
}

struct Gate {
  auto operator()(auto value, auto gate) const { return tanh(value) * sigmoid(gate); }
};

TEST(PyTorch, CausalGatesAndAnUnreadBranch) {
  using Net =
      Chain<Input<3, 5>, Keep<"x">, Conv<4, 3, Causal, Dilation<2>>,
            Combine<Gate, Slice<0, 2>, Slice<2, 4>>, Keep<"gated">, Conv<2, 1>, BatchNorm,
            Concat<Recall<"x">, Recall<"gated">>,
            ConvTranspose<2, 3, Stride<2>, Pad<3>, Dilation<2>, NoBias>, Upsample<2>,
            Conv<3, 4, Stride<3>, Pad<2>, Edge>, Padding<2, 1, Reflect>, Padding<0, 2, Circular>,
            LayerNormWith<Epsilon<0.1>, LastAxis, NoWeight, NoBias>,
            Add<ReduceMax<1>, ReduceMin<0>, Block<>>>;
  expect_same<Net>("gates", MeanSquaredError{}, Adam{.epsilon = 1e-2});
}

TEST(PyTorch, RecurrentLayersWithEachOption) {
  using Net = Chain<Input<2, 7>, Lstm<3, InitialState>, Gru<2, Bidirectional>,
                    Residual<Gru<4, InitialState>>, Lstm<2, LastStep, Bidirectional>>;
  expect_same<Net>("recurrent", MeanSquaredError{}, Adam{.learning_rate = 1e-2, .epsilon = 1e-3});
}

// Through a network, so that each activation takes the path that it takes in training.
template <class T>
void expect_same_activation(const Backend& backend, const std::string& name,
                            const detail::Expression& function, const ExecutorMaker<T>& make) {
  static const auto rows = read_fixture("activations");
  const auto x = as<T>(rows.at("x"));
  const std::vector<T> ones(x.size(), 1);
  std::vector<T> values(x.size());
  std::vector<T> slopes(x.size());
  detail::Batch<T> batch;
  batch.inputs = x.data();
  batch.count = x.size();
  const auto executor =
      make(detail::make_plan({{1}, {{detail::ApplySpec{}, function}}}), std::nullopt);
  executor->forward(nullptr, batch, values.data());
  batch.targets = ones.data();
  executor->backward(nullptr, batch, {.input_gradient = slopes.data()});

  // The widest bound of docs/networks.md in float; in double, the fixture's 14 digits.
  const double relative = std::is_same_v<T, float> ? 80 * 0x1p-23 : 1e-13;
  for (std::size_t i = 0; i < x.size(); ++i) {
    SCOPED_TRACE(backend.name + ": " + name + " at " + std::to_string(x[i]));
    const double value = rows.at(name)[i];
    const double slope = rows.at(name + "'")[i];
    if (std::isfinite(value)) {
      EXPECT_NEAR(values[i], value, relative * std::max(1.0, std::abs(value)));
    } else if (std::isnan(x[i])) {
      EXPECT_TRUE(std::isnan(values[i]));
    } else if (std::isinf(value)) {
      EXPECT_EQ(values[i], value);
    }
    if (std::isfinite(slope) && !std::isnan(x[i])) {
      EXPECT_NEAR(slopes[i], slope, relative * std::max(1.0, std::abs(slope)));
    }
  }
}

TEST(PyTorch, ActivationsAtKinksAndExtremes) {
  const auto of = [](auto functor) { return detail::trace_activation(functor); };
  const std::map<std::string, detail::Expression> activations{{"LeakyRelu", of(LeakyRelu<>{})},
                                                              {"Relu6", of(Relu6{})},
                                                              {"Elu", of(Elu{})},
                                                              {"Gelu", of(Gelu{})},
                                                              {"GeluTanh", of(GeluTanh{})},
                                                              {"Silu", of(Silu{})},
                                                              {"Softplus", of(Softplus{})},
                                                              {"Sin", of(Sin{})},
                                                              {"Exp", of(Exp{})},
                                                              {"Pow0", of(Pow<0>{})},
                                                              {"Pow2", of(Pow<2>{})},
                                                              {"Pow3", of(Pow<3>{})},
                                                              {"Pow-2", of(Pow<-2>{})},
                                                              {"Pow2.5", of(Pow<2.5>{})}};
  for (const Backend& backend : cpu_backends()) {
    for (const auto& [name, function] : activations) {
      expect_same_activation(backend, name, function, backend.make_float);
      expect_same_activation(backend, name, function, backend.make_double);
    }
  }
}

}  // namespace
}  // namespace kinglet::test
