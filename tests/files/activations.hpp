#pragma once

// The network of version1_activations.safetensors. Neither it nor that file ever changes.

#include <kinglet/kinglet.hpp>

namespace kinglet::test {

// It uses every operation that the format names.
struct WholeVocabulary {
  // No function of the interface makes this operation, but the format has it.
  static detail::Traced sign(detail::Traced x) {
    return detail::traced::record(detail::Operator::sign, {x});
  }

  auto operator()(auto x) const {
    const auto smooth =
        sqrt(abs(x)) + exp(-abs(x)) - expm1(sin(x)) * log(2 + cos(x)) / log1p(1 + x * x);
    const auto odd = min(tanh(x), erf(x)) + max(sigmoid(x), pow(abs(x), 0.3)) + sign(x);
    return select((x < 1 && x != 0) || x <= -3 || x > 5, smooth, odd);
  }
};

template <class... Functions>
struct Activations {
  using Net = Chain<Input<1>, Residual<Dense<1, Functions>>...>;

  // Each layer's weight and bias.
  static constexpr double weight = -0.25;
  static constexpr double bias = 0.125;

  static double expected(double x) {
    ((x += value_and_derivative(Functions{}, weight * x + bias).value), ...);
    return x;
  }
};

using EveryActivation =
    Activations<WholeVocabulary, Identity, Softplus, Relu6, Relu, LeakyRelu<0.2>, Tanh, Sigmoid,
                Elu, Gelu, GeluTanh, Silu, Sin, Exp, Pow<2>>;

}  // namespace kinglet::test
