// Whole networks, through the public interface, against the fixtures of make_fixtures.py.

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <kinglet/kinglet.hpp>
#include <map>
#include <sstream>

#include "tests/support/comparison.hpp"

namespace kinglet::test {
namespace {

std::map<std::string, Values> read_fixture(const std::string& name) {
  std::map<std::string, Values> rows;
  std::ifstream file(KINGLET_TESTS_DIR "/pytorch/" + name + ".txt");
  for (std::string line, key; std::getline(file, line);) {
    std::istringstream words(line);
    words >> key;
    rows[key].assign(std::istream_iterator<double>(words), {});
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
void expect_same_in(const std::map<std::string, Values>& rows, Loss loss, Adam adam) {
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
  EXPECT_TRUE(near(model.predict(x), "outputs"));

  Trainer trainer(model, loss, adam);
  std::vector<T> gradient(Net::parameter_count);
  trainer.gradient(x, y, gradient);
  EXPECT_TRUE(near(gradient, "gradient"));
  std::vector<T> losses(10);
  for (T& value : losses) value = trainer.step(x, y);
  EXPECT_TRUE(near(losses, "losses"));
  EXPECT_TRUE(near(model.parameters(), "end"));
}

template <class Net, class Loss>
void expect_same(const std::string& fixture, Loss loss, Adam adam) {
  const auto rows = read_fixture(fixture);
  expect_same_in<Net, float>(rows, loss, adam);
  expect_same_in<Net, double>(rows, loss, adam);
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

}  // namespace
}  // namespace kinglet::test
