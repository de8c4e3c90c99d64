#include <gtest/gtest.h>

#include <cmath>
#include <kinglet/activations.hpp>

#include "src/expression/differentiate.hpp"
#include "tests/functions/run_program.hpp"

namespace kinglet::test {
namespace {

using detail::Traced;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// The same functors run on long double as the reference.
using std::abs, std::cos, std::erf, std::exp, std::expm1, std::log, std::log1p, std::max, std::min,
    std::pow, std::sin, std::sqrt, std::tanh;
long double select(bool condition, long double yes, long double no) { return condition ? yes : no; }
long double sigmoid(long double x) { return 1 / (1 + exp(-x)); }

struct Swish {
  auto operator()(auto x) const { return x * sigmoid(1.702 * x); }
};

struct Quartic {
  auto operator()(auto prediction, auto target) const { return pow(prediction - target, 4); }
};

using TracedPair = Traced (*)(Traced, Traced);
using ExactPair = long double (*)(long double, long double);

void compare_with_differences(TracedPair traced, ExactPair exact) {
  const Columns<double> points{{0.3, 0.7, 1.9, 1.1}, {1.3, 0.4, 0.8, 1.6}};
  const detail::Expression expression = with_derivatives(detail::trace_loss(traced), 2);
  // A central difference errs by step^2 f''' / 6, and by 1e-16 f / step where long double is
  // double.
  const long double step = 1e-6L;
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    const Columns<double> results = outputs_of(expression, set, points);
    for (std::size_t i = 0; i < points[0].size(); ++i) {
      const long double a = points[0][i];
      const long double b = points[1][i];
      const auto value = static_cast<double>(exact(a, b));
      const auto by_a = static_cast<double>((exact(a + step, b) - exact(a - step, b)) / 2 / step);
      const auto by_b = static_cast<double>((exact(a, b + step) - exact(a, b - step)) / 2 / step);
      EXPECT_NEAR(results[0][i], value, 1e-14 * (1 + abs(value)));
      EXPECT_NEAR(results[1][i], by_a, 1e-8 * (1 + abs(value) + abs(by_a)));
      EXPECT_NEAR(results[2][i], by_b, 1e-8 * (1 + abs(value) + abs(by_b)));
    }
  }
}

#define EXPECT_MATCHES_DIFFERENCES(...)                                           \
  {                                                                               \
    SCOPED_TRACE(#__VA_ARGS__);                                                   \
    const auto f = []<class V>([[maybe_unused]] V a, [[maybe_unused]] V b) -> V { \
      return __VA_ARGS__;                                                         \
    };                                                                            \
    compare_with_differences(f, f);                                               \
  }

TEST(Derivatives, OfArithmeticMatchDifferences) {
  EXPECT_MATCHES_DIFFERENCES(a + b);
  EXPECT_MATCHES_DIFFERENCES(a - b);
  EXPECT_MATCHES_DIFFERENCES(a * b);
  EXPECT_MATCHES_DIFFERENCES(a / b);
  EXPECT_MATCHES_DIFFERENCES(-a * +b);
  EXPECT_MATCHES_DIFFERENCES(a += b, a *= b, b -= 3, a /= b);
  EXPECT_MATCHES_DIFFERENCES(2 - 3U * a / 0.5F + 7L / b);
  EXPECT_MATCHES_DIFFERENCES(b *= a++, a *= b--, ++a * --b);
  EXPECT_MATCHES_DIFFERENCES(a);
  EXPECT_MATCHES_DIFFERENCES(2.5);
}

TEST(Derivatives, OfFunctionsMatchDifferences) {
  EXPECT_MATCHES_DIFFERENCES(b * abs(a - b));
  EXPECT_MATCHES_DIFFERENCES(b * sqrt(a));
  EXPECT_MATCHES_DIFFERENCES(b * exp(a));
  EXPECT_MATCHES_DIFFERENCES(b * expm1(a));
  EXPECT_MATCHES_DIFFERENCES(b * log(a));
  EXPECT_MATCHES_DIFFERENCES(b * log1p(a));
  EXPECT_MATCHES_DIFFERENCES(b * tanh(a));
  EXPECT_MATCHES_DIFFERENCES(b * sigmoid(a));
  EXPECT_MATCHES_DIFFERENCES(b * erf(a));
  EXPECT_MATCHES_DIFFERENCES(b * sin(a));
  EXPECT_MATCHES_DIFFERENCES(b * cos(a));
  EXPECT_MATCHES_DIFFERENCES(b * pow(a, b));
  EXPECT_MATCHES_DIFFERENCES(pow(a, 2.5) * pow(2, b));
  EXPECT_MATCHES_DIFFERENCES(pow(a - b, 5) + pow(-a, -3) * pow(b, 0) + pow(-b, 2.0));
  EXPECT_MATCHES_DIFFERENCES(exp(sigmoid(a + b)));
  EXPECT_MATCHES_DIFFERENCES(Swish{}(a - b));
  EXPECT_MATCHES_DIFFERENCES(Quartic{}(a, b));
}

TEST(Derivatives, OfChoicesMatchDifferences) {
  EXPECT_MATCHES_DIFFERENCES(a * min(a, b) + exp(max(a * a, b)));
  EXPECT_MATCHES_DIFFERENCES(select(a < b, a * b, a / b));
  EXPECT_MATCHES_DIFFERENCES(select(a >= b && b <= 0.5, sin(a), b * b));
  EXPECT_MATCHES_DIFFERENCES(select(a > 1.5 || !(b > 0.5), a * b, 3));
  EXPECT_MATCHES_DIFFERENCES(select(a == b, 0, a) * select(a != b, b, 0));
  EXPECT_MATCHES_DIFFERENCES(select(a < 1, select(b < 1, a * b, exp(a * b)), a * b * b) + a);
  EXPECT_MATCHES_DIFFERENCES(a * (a > b));
}

template <class T>
void expect_exactly(const detail::Expression& expression, double x, double value, double slope) {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    const Columns<T> results = outputs_of<T>(expression, set, {{static_cast<T>(x)}});
    EXPECT_PRED2(same, results[0][0], value) << name_of(set) << " at " << x;
    EXPECT_PRED2(same, results[1][0], slope) << name_of(set) << " at " << x;
  }
}

void expect_at(const auto& functor, double x, double value, double slope) {
  const detail::Expression expression = with_derivatives(detail::trace_activation(functor), 1);
  expect_exactly<float>(expression, x, value, slope);
  expect_exactly<double>(expression, x, value, slope);
}

#define EXPECT_AT(formula, ...)                               \
  {                                                           \
    SCOPED_TRACE(#formula);                                   \
    expect_at([](Traced x) { return formula; }, __VA_ARGS__); \
  }

TEST(Derivatives, OfClampAndFloorFollowPyTorch) {
  EXPECT_AT(clamp(x, -1, 2), -3, -1, 0);
  EXPECT_AT(clamp(x, -1, 2), -1, -1, 1);
  EXPECT_AT(clamp(x, -1, 2), 2, 2, 1);
  EXPECT_AT(clamp(5, -1, x), 2, 2, 1);
  EXPECT_AT(clamp(x, 2, -1), 0, -1, 0);
  for (const double place : {-infinity, -3e9, -2.5, -0.25, 0.0, 0.5, 1.5, 7.0, 8388607.5}) {
    EXPECT_AT(floor(x), place, std::floor(place), 0);
  }
}

TEST(Derivatives, SaturateExactly) {
  for (const double far : {1000.0, infinity}) {
    EXPECT_AT(Tanh{}(x), far, 1, 0);
    EXPECT_AT(Tanh{}(x), -far, -1, 0);
    EXPECT_AT(Sigmoid{}(x), far, 1, 0);
    EXPECT_AT(Sigmoid{}(x), -far, 0, 0);
    EXPECT_AT(erf(x), -far, -1, 0);
  }
}

TEST(Derivatives, FollowPyTorchAtKinks) {
  EXPECT_AT(Relu{}(x), 0, 0, 0);
  EXPECT_AT(Relu{}(x), -infinity, 0, 0);
  EXPECT_AT(Relu{}(x), 2, 2, 1);
  EXPECT_AT(Relu{}(x), not_a_number, not_a_number, 1);
  EXPECT_AT(abs(x), 0, 0, 0);
  EXPECT_AT(max(x, 1), 1, 1, 0.5);
  EXPECT_AT(min(3 * x, x), 0, 0, 2);
  EXPECT_AT(max(x, x), 2, 2, 1);
  EXPECT_AT(max(x, 0), not_a_number, not_a_number, 1);
  EXPECT_AT(max(0, x), not_a_number, not_a_number, 1);
  EXPECT_AT(min(x, 0), not_a_number, not_a_number, 1);
  EXPECT_AT(min(0, x), not_a_number, not_a_number, 1);
  EXPECT_AT(select(x != x, 1, 0), not_a_number, 1, 0);
  EXPECT_AT(select(x >= 0 || x < 0, 1, 0), not_a_number, 0, 0);
  EXPECT_AT(sqrt(x), 0, 0, infinity);
  EXPECT_AT(pow(x, 2.5), 0, 0, 0);
  EXPECT_AT(pow(0, x), 2, 0, 0);
  EXPECT_AT(pow(x, x), 0, 1, 0);
}

TEST(Derivatives, OfWholePowersAreExact) {
  for (const double at : {-3, -1, 0, 1, 2, 3}) {
    EXPECT_AT(pow(x, 0), at, 1, 0);
    EXPECT_AT(pow(x, 1), at, at, 1);
    EXPECT_AT(pow(x, 2), at, at * at, 2 * at);
    EXPECT_AT(pow(x, 2.0), at, at * at, 2 * at);
    EXPECT_AT(pow(x, std::size_t{3}), at, at * at * at, 3 * at * at);
  }
  EXPECT_AT(pow(x, -2), -2, 0.25, 0.25);
  EXPECT_AT(pow(x, -2), 0, infinity, -infinity);
  EXPECT_AT(pow(x, 1001), -1, -1, 1001);
  EXPECT_AT(pow(x, 2.5), -1, not_a_number, not_a_number);
}

TEST(Derivatives, IgnoreTheBranchNotTaken) {
  for (const double at : {-1, 0}) {
    EXPECT_AT(select(x > 0, sqrt(x), 0), at, 0, 0);
    EXPECT_AT(select(x <= 0, 2 * x, log(x) / x), at, 2 * at, 2);
    EXPECT_AT(x + select(x > 0, exp(sqrt(x)), x), at, 2 * at, 2);
    EXPECT_AT(select(x < 5, select(x > 0, sqrt(x), x), sqrt(x)), at, at, 1);
    EXPECT_AT(select(x > 0, select(x < 5, sqrt(x), log(x)), x), at, at, 1);
    EXPECT_AT(select(x > 0, sqrt(x), 0) + select(x > 1, 3 * sqrt(x), x), at, at, 1);
    EXPECT_AT(select(x > 0, sqrt(x) * max(x, log(x)), 0), at, 0, 0);
    EXPECT_AT(select(sqrt(x) > 1, 5, x), at, at, 1);
  }
  EXPECT_AT(max(sqrt(x), 1), 0, 1, 0);
  EXPECT_AT(select(x > 20, x, log1p(exp(x))), 1000, 1000, 1);
  EXPECT_AT(select(x < 0, sqrt(x), 0), -1, not_a_number, not_a_number);
}

TEST(Derivatives, IgnoreTheTarget) {
  const auto loss = [](auto prediction, auto target) { return pow(prediction - sqrt(target), 2); };
  const Columns<float> results = outputs_of<float>(with_derivatives(detail::trace_loss(loss), 1),
                                                   detail::chosen_instruction_set(), {{3}, {0}});
  EXPECT_EQ(results, (Columns<float>{{9}, {6}}));
}

TEST(ValueAndDerivative, TakesThePrecisionOfItsArgument) {
  const auto tenth = [](auto x) { return 0.1 * x; };
  EXPECT_EQ(value_and_derivative(tenth, 1.0F).derivative, 0.1F);
  EXPECT_EQ(value_and_derivative(tenth, 1.0).derivative, 0.1);
  const auto [value, derivative] = value_and_derivative(Swish{}, 0.0F);
  EXPECT_EQ(value, 0);
  EXPECT_EQ(derivative, 0.5);
}

}  // namespace
}  // namespace kinglet::test
