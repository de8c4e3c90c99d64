#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <kinglet/detail/trace.hpp>
#include <numbers>
#include <random>

#include "tests/functions/run_program.hpp"

namespace kinglet::test {
namespace {

using detail::Traced;
using Exact = long double;

constexpr int sweep_size = 5000;

template <class T>
using Limits = std::numeric_limits<T>;

template <class T>
Exact ulp_of(Exact exact) {
  const Exact size = std::clamp<Exact>(std::abs(exact), Limits<T>::min(), Limits<T>::max());
  return std::ldexp(Exact{1}, std::ilogb(size) + 1 - Limits<T>::digits);
}

// Infinite for a wrong sign, a wrong zero, or a NaN on one side only.
template <class T>
Exact error_in_ulp(T actual, Exact exact) {
  constexpr Exact wrong = Limits<Exact>::infinity();
  if (std::isnan(exact) || std::isnan(actual)) {
    return std::isnan(exact) && std::isnan(actual) ? 0 : wrong;
  }
  if (exact == 0) return actual == 0 && std::signbit(actual) == std::signbit(exact) ? 0 : wrong;
  if (std::isinf(exact)) return actual == exact ? 0 : wrong;
  // Overflow and flushing start at a threshold, so values beyond it count as lying on it.
  const auto saturate = [](Exact x) {
    return std::copysign(std::clamp<Exact>(std::abs(x), Limits<T>::min(), Limits<T>::max()), x);
  };
  return std::abs(saturate(actual) - saturate(exact)) / ulp_of<T>(exact);
}

template <class T>
class Elementary : public testing::Test {
 protected:
  static constexpr bool is_float = Limits<T>::digits == 24;
  static constexpr T infinity = Limits<T>::infinity();

  static std::vector<T> special_values() {
    std::vector<T> values{Limits<T>::quiet_NaN()};
    for (const T size : {T{0}, Limits<T>::min(), T{0.5}, T{1}, T{2}, T{2.5}, T{3}, T{1000}, T{1001},
                         Limits<T>::max(), infinity}) {
      values.insert(values.end(), {size, -size});
    }
    return values;
  }

  T uniform(double low, double high) {
    return static_cast<T>(low + (high - low) * static_cast<double>(random_() >> 11) * 0x1p-53);
  }

  T of_any_size() {
    const int exponents = Limits<T>::max_exponent - Limits<T>::min_exponent;
    const int exponent = Limits<T>::min_exponent + static_cast<int>(uniform(-1, exponents - 1));
    return std::ldexp(uniform(1, 2), exponent);
  }

  // Special values, every binade, and `reach` at several scales.
  std::vector<T> arguments(double reach) {
    std::vector<T> values = special_values();
    for (int i = 0; i < sweep_size; ++i) {
      values.insert(values.end(), {of_any_size(), -of_any_size(), uniform(-reach, reach),
                                   uniform(-10, 10), uniform(-2, 2), 1 + uniform(-0.01, 0.01)});
    }
    return values;
  }

  // `exact` and `bound` take the index of an argument.
  void check(const detail::Expression& expression, const Columns<T>& inputs, auto exact,
             auto bound) {
    // Where long double is no wider than T, libm's own error counts too.
    const Exact reference_error = Limits<Exact>::digits > Limits<T>::digits ? 0 : 2;
    std::vector<Exact> expected(inputs[0].size());
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = exact(i);
    Exact worst = 0;
    for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
      const std::vector<T> actual = outputs_of(expression, set, inputs)[0];
      for (std::size_t i = 0; i < actual.size(); ++i) {
        const Exact share = error_in_ulp(actual[i], expected[i]) / (bound(i) + reference_error);
        ASSERT_TRUE(share <= 1) << name_of(set) << " gives " << actual[i] << " for " << expected[i]
                                << " at " << inputs.front()[i] << ", " << inputs.back()[i] << ": "
                                << share << " times the bound";
        worst = std::max(worst, share);
      }
    }
    RecordProperty("share_of_bound", std::to_string(worst));
  }

  void sweep(auto functor, auto exact, double reach, Exact bound) {
    const Columns<T> x{arguments(reach)};
    check(
        detail::trace_activation(functor), x, [&](std::size_t i) { return exact(Exact{x[0][i]}); },
        [&](std::size_t) { return bound; });
  }

  void sweep_wave(auto functor, auto exact) {
    const double reach = is_float ? 1e5 : 1e9;
    Columns<T> x{arguments(reach)};
    std::erase_if(x[0], [&](T value) { return std::isfinite(value) && std::abs(value) > reach; });
    for (int i = 0; i < sweep_size; ++i) {
      for (const Exact n : {Exact(i % 60000), Exact(std::round(uniform(0, reach * 0.63)))}) {
        x[0].push_back(static_cast<T>(n * std::numbers::pi_v<Exact> / 2));
      }
    }
    const auto exact_at = [&](std::size_t i) { return exact(Exact{x[0][i]}); };
    check(detail::trace_activation(functor), x, exact_at, [&](std::size_t i) -> Exact {
      if (!std::isfinite(x[0][i])) return 1;
      const Exact absolute = std::ldexp(Exact{std::abs(x[0][i])}, -2 * Limits<T>::digits);
      return 3.5L + absolute / ulp_of<T>(exact_at(i));
    });
  }

  void expect_between(auto functor, T low, T high) {
    std::vector<T> x = arguments(40);
    std::erase_if(x, [](T value) { return !std::isfinite(value); });
    for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
      const std::vector<T> y = outputs_of<T>(detail::trace_activation(functor), set, {x})[0];
      for (std::size_t i = 0; i < x.size(); ++i) {
        ASSERT_TRUE(y[i] >= low && y[i] <= high) << name_of(set) << ": " << y[i] << " at " << x[i];
      }
    }
  }

 private:
  std::mt19937_64 random_;
};

using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(Elementary, Precisions, );

// Argument-dependent lookup finds the traced function, and `using` the one of libm.
#define FUNCTION(name) \
  [](auto x) {         \
    using std::name;   \
    return name(x);    \
  }

TYPED_TEST(Elementary, Exp) {
  this->sweep(FUNCTION(exp), FUNCTION(exp), this->is_float ? 110 : 750, 1.5);
}
TYPED_TEST(Elementary, Expm1) {
  this->sweep(FUNCTION(expm1), FUNCTION(expm1), this->is_float ? 110 : 750, 2.5);
}
TYPED_TEST(Elementary, Log) { this->sweep(FUNCTION(log), FUNCTION(log), 1000, 2); }
TYPED_TEST(Elementary, Log1p) { this->sweep(FUNCTION(log1p), FUNCTION(log1p), 1, 2.5); }
TYPED_TEST(Elementary, Sqrt) { this->sweep(FUNCTION(sqrt), FUNCTION(sqrt), 1000, 0.5); }
TYPED_TEST(Elementary, Tanh) {
  this->sweep(FUNCTION(tanh), FUNCTION(tanh), 25, this->is_float ? 7 : 3.5);
}
TYPED_TEST(Elementary, Erf) { this->sweep(FUNCTION(erf), FUNCTION(erf), 1, 2); }
TYPED_TEST(Elementary, Sin) { this->sweep_wave(FUNCTION(sin), FUNCTION(sin)); }
TYPED_TEST(Elementary, Cos) { this->sweep_wave(FUNCTION(cos), FUNCTION(cos)); }

TYPED_TEST(Elementary, Sigmoid) {
  this->sweep([](Traced x) { return sigmoid(x); }, [](Exact x) { return 1 / (1 + std::exp(-x)); },
              this->is_float ? 110 : 750, 3);
}

TYPED_TEST(Elementary, Pow) {
  Columns<TypeParam> inputs(2);
  const auto add = [&](TypeParam x, TypeParam y) {
    inputs[0].push_back(x);
    inputs[1].push_back(y);
  };
  for (const TypeParam x : this->special_values()) {
    for (const TypeParam y : this->special_values()) add(x, y);
  }
  for (int i = 0; i < sweep_size; ++i) {
    add(this->of_any_size(), this->uniform(-1.2, 1.2));
    add(this->uniform(0, 100), this->uniform(-5, 5));
    add(this->uniform(0.5, 2), this->uniform(-300, 300));
    add(this->uniform(-4, 0), std::round(this->uniform(-60, 60)));
    add(this->uniform(-4, 4), this->of_any_size());
  }
  // The cap keeps the check meaningful for huge exponents, which overflow or underflow.
  this->check(
      detail::trace_loss([](Traced x, Traced y) { return pow(x, y); }), inputs,
      [&](std::size_t i) { return std::pow(Exact{inputs[0][i]}, Exact{inputs[1][i]}); },
      [&](std::size_t i) { return 2 + 1.5L * std::fmin(Exact{std::abs(inputs[1][i])}, 1e5L); });
}

TYPED_TEST(Elementary, BoundedFunctionsStayInTheirRangeForAnyFiniteArgument) {
  this->expect_between(FUNCTION(tanh), -1, 1);
  this->expect_between(FUNCTION(erf), -1, 1);
  this->expect_between(FUNCTION(sin), -1, 1);
  this->expect_between(FUNCTION(cos), -1, 1);
  this->expect_between([](Traced x) { return sigmoid(x); }, 0, 1);
}

}  // namespace
}  // namespace kinglet::test
