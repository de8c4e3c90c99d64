#pragma once

#include <concepts>
#include <kinglet/detail/fraction.hpp>
#include <kinglet/detail/trace.hpp>

namespace kinglet {

/// No activation.
struct Identity {
  auto operator()(auto x) const { return x; }
};

/// max(x, 0). NaN passes through, and the derivative at 0 is 0.
struct Relu {
  auto operator()(auto x) const { return select(x <= 0, 0, x); }
};

namespace detail {
template <class Value>
auto leaky_relu(Value x, double slope) {
  return select(x > 0, x, slope * x);
}
}  // namespace detail

/// x, or Slope * x where x is not positive. The derivative at 0 is Slope.
template <detail::Fraction Slope = 0.01>
struct LeakyRelu {
  auto operator()(auto x) const { return detail::leaky_relu(x, Slope.value()); }
};

/// min(max(x, 0), 6). NaN passes through, and the derivative at 0 and at 6 is 0.
struct Relu6 {
  auto operator()(auto x) const { return select(x <= 0, 0, select(x >= 6, 6, x)); }
};

/// The hyperbolic tangent.
struct Tanh {
  auto operator()(auto x) const { return tanh(x); }
};

/// 1 / (1 + exp(-x)).
struct Sigmoid {
  auto operator()(auto x) const { return sigmoid(x); }
};

/// x, or exp(x) - 1 where x is not positive.
struct Elu {
  auto operator()(auto x) const { return select(x > 0, x, expm1(x)); }
};

/// x times the standard normal distribution function at x.
struct Gelu {
  auto operator()(auto x) const { return 0.5 * x * (1 + erf(0.70710678118654752 * x)); }
};

/// Gelu's approximation x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2.
struct GeluTanh {
  // (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel where u is negative.
  auto operator()(auto x) const {
    constexpr double linear = 1.5957691216057307;  // 2 sqrt(2 / pi)
    return x * sigmoid(x * (linear + linear * 0.044715 * (x * x)));
  }
};

/// x * sigmoid(x).
struct Silu {
  auto operator()(auto x) const { return x * sigmoid(x); }
};

/// log(1 + exp(x)), and x itself above 20.
struct Softplus {
  auto operator()(auto x) const { return select(x > 20, x, log1p(exp(x))); }
};

/// The sine.
struct Sin {
  auto operator()(auto x) const { return sin(x); }
};

/// The exponential function.
struct Exp {
  auto operator()(auto x) const { return exp(x); }
};

/// x to a fixed power. A whole exponent is right for zero and negative x too.
template <detail::Fraction Exponent>
struct Pow {
  auto operator()(auto x) const { return pow(x, Exponent.value()); }
};

/// What `value_and_derivative` returns.
template <class T>
struct ValueAndDerivative {
  T value;
  T derivative;
};

namespace detail {
ValueAndDerivative<float> evaluate_at(const Expression& function, float x);
ValueAndDerivative<double> evaluate_at(const Expression& function, double x);
}  // namespace detail

/// `f(x)` and `f'(x)` as a network of that precision computes them, for testing a functor.
template <detail::Traceable<detail::Traced> F, class T>
  requires std::same_as<T, float> || std::same_as<T, double>
[[nodiscard]] ValueAndDerivative<T> value_and_derivative(const F& f, T x) {
  return detail::evaluate_at(detail::trace_activation(f), x);
}

}  // namespace kinglet
