#include "tests/support/known_results.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace kinglet::test {
namespace {

// In the first sample's first vector, and as the last value of a sample beyond a whole panel.
KnownResult relu_of_nan() {
  KnownResult known{
      "Relu of NaN", {}, std::vector<float>(17 * 33, -1), std::vector<float>(17 * 33)};
  known.x[3] = known.x.back() = known.y[3] = known.y.back() = NAN;
  return known;
}

KnownResult dense_relu_of_nan() {
  KnownResult known{"Relu of NaN within Dense", std::vector<float>(2 * 17, -1), {}, {}};
  for (int sample = 0; sample < 33; ++sample) {
    const bool is_nan = sample == 3 || sample == 32;
    known.x.push_back(is_nan ? NAN : 1);
    known.y.insert(known.y.end(), 17, is_nan ? NAN : 0);
  }
  return known;
}

// With the identity as its weights, the layer computes exp(sigmoid(A + b)) for a 10x100 A.
KnownResult exp_of_sigmoid() {
  KnownResult known{"exp(sigmoid(A + b))", {}, {}, {}};
  known.tolerance = 16 * std::numeric_limits<float>::epsilon();
  for (int i = 0; i < 100; ++i) known.parameters.push_back(i % 11 == 0 ? 1 : 0);
  for (int i = 0; i < 10; ++i) known.parameters.push_back(static_cast<float>(std::cos(i)));
  for (std::size_t i = 0; i < 1000; ++i) {
    known.x.push_back(static_cast<float>(std::sin(i)));
    const double sum = double{known.x[i]} + known.parameters[100 + i % 10];
    known.y.push_back(static_cast<float>(std::exp(1 / (1 + std::exp(-sum)))));
  }
  return known;
}

std::vector<KnownResult> make_results() {
  const std::vector<float> huge{1000, -1000, INFINITY, -INFINITY};
  std::vector<KnownResult> results{
      {"one output past a vector",
       {1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0},
       {2},
       {2, 4, 6, 8, 10, 12, 14, 16, 18}},
      {"Conv does not flip its kernel", {1, 0, -1, 0}, {1, 2, 3}, {-2}},
      {"Flatten keeps the order", {}, {0, 1, 2, 3, 4, 5, 6, 7}, {0, 1, 2, 3, 4, 5, 6, 7}},
      {"Tanh saturates", {}, huge, {1, -1, 1, -1}, {0, 0, 0, 0}},
      {"Sigmoid saturates", {}, huge, {1, 0, 1, 0}, {0, 0, 0, 0}},
      relu_of_nan(),
      dense_relu_of_nan(),
      {"x^2", {}, {1, 2, 3}, {1, 4, 9}, {2, 4, 6}},
      {"x^3", {}, {1, 2, 3}, {1, 8, 27}, {3, 12, 27}},
      exp_of_sigmoid()};
  const std::vector networks = describe_all(KnownNetworks{});
  for (std::size_t i = 0; i < networks.size(); ++i) {
    results.at(i).network = networks[i];
    results[i].x.shrink_to_fit();  // so that a sanitizer sees any access past the end
  }
  return results;
}

}  // namespace

const std::vector<KnownResult>& known_results() {
  static const std::vector<KnownResult> results = make_results();
  return results;
}

void expect_known_outputs(const KnownResult& known, const std::vector<float>& y) {
  ASSERT_EQ(y.size(), known.y.size()) << known.name;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const float expected = known.y[i];
    ASSERT_TRUE(std::isnan(expected) ? std::isnan(y[i])
                                     : std::abs(y[i] - expected) <= known.tolerance)
        << known.name << ": value " << i << " is " << y[i] << ", not " << expected;
  }
}

}  // namespace kinglet::test
