#pragma once

#include <concepts>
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

/// The hyperbolic tangent.
struct Tanh {
  auto operator()(auto x) const { return tanh(x); }
};

/// 1 / (1 + exp(-x)).
struct Sigmoid {
  auto operator()(auto x) const { return sigmoid(x); }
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
