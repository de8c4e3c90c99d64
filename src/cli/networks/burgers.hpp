#pragma once

#include <cstddef>
#include <kinglet/activations.hpp>
#include <kinglet/minimizer.hpp>
#include <vector>

#include "src/base/random.hpp"

// The workload that is an objective: the residual of Burgers' equation.
namespace kinglet::detail {

using TwoHidden = Block<Dense<20, Tanh>, Dense<20, Tanh>>;
using BurgersField = Chain<Input<2>, TwoHidden, TwoHidden, TwoHidden, TwoHidden, Dense<1>>;

inline constexpr std::size_t burgers_points = 4096;

template <class T>
struct BurgersFit {
  BurgersFit(const Adam& adam, const ObjectiveOptions& options, std::size_t point_count)
      : residual([&](auto point) { return squared_residual(point); }, options),
        minimizer(adam, field),
        points(2 * point_count) {
    const RandomStream random(1, RandomUse::shuffle);
    for (std::size_t i = 0; T & value : points) {
      value = static_cast<float>(2 * random.fraction(i++) - 1);
    }
  }

  [[nodiscard]] TracedVector<1> squared_residual(TracedVector<2> point) const {
    const auto u = field(point);
    const auto u_x = derivative(u, point, 0);
    const auto u_t = derivative(u, point, 1);
    return pow(u_t + u * u_x - 0.003 * derivative(u_x, point, 0), 2);
  }

  T step() { return minimizer.step(residual(points)); }

  Model<BurgersField, T> field{Seed{1}, Glorot{}};
  BasicObjective<T, 2> residual;
  Minimizer<Adam, T> minimizer;
  std::vector<T> points;
};

}  // namespace kinglet::detail
