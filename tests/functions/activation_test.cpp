// The error bounds that docs/networks.md states for the built-in activations.

#include <gtest/gtest.h>

#include <cmath>
#include <kinglet/activations.hpp>
#include <numbers>

#include "src/expression/differentiate.hpp"
#include "src/expression/known_activations.hpp"
#include "tests/functions/run_program.hpp"

namespace kinglet::test {
namespace {

using Exact = long double;

struct Point {
  Exact value;
  Exact derivative;
};

// Bounds in units of epsilon: so many times the exact result, plus so many times a scale, which is
// |x| for the value and 1 for the derivative.
struct Bound {
  Exact relative = 0;
  Exact scaled = 0;
};

struct Case {
  detail::Expression function;
  Point (*exact)(Exact x);
  Bound value;
  Bound derivative;
  double reach = 1e4;
  bool takes_negatives = true;
};

template <class T>
void sweep(const Case& test) {
  constexpr int steps = 3000;
  std::vector<T> xs;
  for (int i = 1; i <= steps; ++i) {
    const double share = double(i) / steps;
    for (const double x : {test.reach * std::pow(1e-8, share), 45 * share, 7.1 * share}) {
      xs.push_back(static_cast<T>(x));
      if (test.takes_negatives) xs.push_back(static_cast<T>(-x));
    }
  }
  // Where long double is no wider than T, the reference is as far off as what it judges.
  const Exact unit = std::numeric_limits<T>::epsilon() *
                     (std::numeric_limits<Exact>::digits > std::numeric_limits<T>::digits ? 1 : 2);
  std::vector<Point> expected;
  expected.reserve(xs.size());
  for (const T x : xs) expected.push_back(test.exact(x));
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    const Columns<T> actual = outputs_of<T>(detail::with_derivatives(test.function, 1), set, {xs});
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const Exact size = std::abs(Exact{xs[i]});
      const auto within = [&](Exact found, Exact exact, Bound bound, Exact scale) {
        const Exact flushed = std::numeric_limits<T>::min() * (1 + size);
        return std::abs(found - exact) <=
               unit * (bound.relative * std::abs(exact) + bound.scaled * scale) + flushed;
      };
      ASSERT_TRUE(within(actual[0][i], expected[i].value, test.value, size))
          << name_of(set) << " is off by " << (actual[0][i] - expected[i].value) / unit << " at "
          << xs[i];
      ASSERT_TRUE(within(actual[1][i], expected[i].derivative, test.derivative, 1))
          << name_of(set) << "'s derivative is off by "
          << (actual[1][i] - expected[i].derivative) / unit << " at " << xs[i];
    }
  }
}

void check(std::string_view name, const Case& test) {
  SCOPED_TRACE(name);
  EXPECT_EQ(detail::built_in_name(test.function), name);
  sweep<float>(test);
  sweep<double>(test);
}

template <class F>
detail::Expression of() {
  return detail::trace_activation(F{});
}

// x * sigmoid(u), given u and its derivative.
Point gated(Exact x, Exact u, Exact slope) {
  const Exact open = 1 / (1 + std::exp(-u));
  const Exact closed = 1 / (1 + std::exp(u));
  return {x * open, open + x * open * closed * slope};
}

Point leaky_relu(Exact x) { return x > 0 ? Point{x, 1} : Point{0.01 * x, 0.01}; }
Point relu6(Exact x) { return x <= 0 ? Point{0, 0} : x >= 6 ? Point{6, 0} : Point{x, 1}; }
Point elu(Exact x) { return x > 0 ? Point{x, 1} : Point{std::expm1(x), std::exp(x)}; }
Point silu(Exact x) { return gated(x, x, 1); }
Point sine(Exact x) { return {std::sin(x), std::cos(x)}; }
Point exponential(Exact x) { return {std::exp(x), std::exp(x)}; }

Point gelu(Exact x) {
  const Exact below = std::erfc(-x / std::numbers::sqrt2_v<Exact>) / 2;
  return {x * below, below + x * std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi_v<Exact>)};
}

Point gelu_tanh(Exact x) {
  const Exact factor = 2 * std::sqrt(2 / std::numbers::pi_v<Exact>);
  return gated(x, factor * (x + 0.044715L * x * x * x), factor * (1 + 3 * 0.044715L * x * x));
}

Point softplus(Exact x) {
  return x > 20 ? Point{x, 1} : Point{std::log1p(std::exp(x)), 1 / (1 + std::exp(-x))};
}

template <int Halves>
Point power(Exact x) {
  constexpr Exact exponent = Halves / 2.0L;
  return {std::pow(x, exponent), exponent * std::pow(x, exponent - 1)};
}

TEST(Activations, Rectifiers) {
  check("LeakyRelu<0.01>", {of<LeakyRelu<>>(), leaky_relu, {1}, {0.5}});
  check("Relu6", {of<Relu6>(), relu6, {}, {}});
  check("Elu", {of<Elu>(), elu, {2.5}, {0, 2}});
  check("Softplus", {of<Softplus>(), softplus, {4}, {4}});
}

TEST(Activations, Gated) {
  check("Gelu", {of<Gelu>(), gelu, {0, 2}, {0, 3}});
  check("GeluTanh", {of<GeluTanh>(), gelu_tanh, {0, 4.5}, {0, 80}});
  check("Silu", {of<Silu>(), silu, {3.5}, {0, 32}});
}

TEST(Activations, Elementary) {
  check("Sin", {of<Sin>(), sine, {3.5, 0x1p-25}, {3.5, 1e4 * 0x1p-25}});
  check("Exp", {of<Exp>(), exponential, {1.5}, {1.5}, 80});
  check("Pow<3>", {of<Pow<3>>(), power<6>, {3}, {5}});
  check("Pow<-2>", {of<Pow<-2>>(), power<-4>, {2}, {4}});
  check("Pow<2.5>", {of<Pow<2.5>>(), power<5>, {5.75}, {5.25}, 1e4, false});
}

TEST(Activations, LeakyReluHasItsSlopeOrOneHundredth) {
  EXPECT_EQ(value_and_derivative(LeakyRelu<0.3>{}, -1.0).value, -0.3);
  EXPECT_EQ(value_and_derivative(LeakyRelu<>{}, -1.0).value, -0.01);
  EXPECT_EQ(value_and_derivative(LeakyRelu<>{}, 0.0).derivative, 0.01);
  EXPECT_EQ(detail::leaky_slope(of<LeakyRelu<0.3>>()), 0.3);
  EXPECT_EQ(detail::leaky_slope(of<LeakyRelu<0>>()), 0.0);
  EXPECT_EQ(detail::leaky_slope(of<Elu>()), std::nullopt);
}

}  // namespace
}  // namespace kinglet::test
