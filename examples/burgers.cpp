// Solves Burgers' equation, u_t + u u_x = nu u_xx, from the equation and 100 values on the
// boundary, in the set-up of Raissi, Perdikaris and Karniadakis. With any argument it only makes a
// start.

#include <array>
#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <numbers>
#include <random>
#include <vector>

namespace kl = kinglet;

using Hidden = kl::Dense<20, kl::Tanh>;
using Net = kl::Chain<kl::Input<2>, Hidden, Hidden, Hidden, Hidden, Hidden, Hidden, Hidden, Hidden,
                      kl::Dense<1>>;

namespace {

using Points = std::vector<std::array<float, 2>>;  // x in [-1, 1], and t in [0, 1]

constexpr double pi = std::numbers::pi;
constexpr double nu = 0.01 / pi;

// Cole and Hopf's integral, for u(x, 0) = -sin(pi x).
double exact(double x, double t) {
  double weighted = 0;
  double total = 0;
  for (int step = -120; step <= 120; ++step) {
    const double z = step / 10.0;
    const double start = x - std::sqrt(4 * nu * t) * z;
    const double weight = std::exp(-std::cos(pi * start) / (2 * pi * nu) - z * z);
    weighted -= weight * std::sin(pi * start);
    total += weight;
  }
  return weighted / total;
}

double relative_error(const kl::Objective<2>& solution, int places, int times) {
  Points grid;
  for (int t = 0; t < times; ++t) {
    for (int x = 0; x < places; ++x) {
      grid.push_back({2 * float(x) / float(places - 1) - 1, float(t) / float(times)});
    }
  }
  const std::vector<float> values = solution.values(grid);
  double errors = 0;
  double squares = 0;
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const double truth = exact(grid[i][0], grid[i][1]);
    errors += std::pow(values[i] - truth, 2);
    squares += truth * truth;
  }
  return std::sqrt(errors / squares);
}

}  // namespace

int main(int argc, char** /*argv*/) {
  const bool is_short = argc > 1;
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<float>(random()) / 0x1p32F; };
  Points inside(is_short ? 256 : 10'000);
  for (auto& point : inside) point = {2 * uniform() - 1, uniform()};
  Points edge;
  for (int i = 0; i < 50; ++i) {
    edge.push_back({(float(i) + uniform()) / 25 - 1, 0});
    edge.push_back({i % 2 == 0 ? -1.0F : 1.0F, uniform()});
  }

  kl::Model<Net> model(kl::Seed{1}, kl::Glorot{});
  const auto u = [&](auto point) { return model(concat(point[0], 2 * point[1] - 1)); };
  const kl::Objective<2> equation([&](auto point) {
    const auto value = u(point);
    const auto u_x = derivative(value, point, 0);
    const auto u_t = derivative(value, point, 1);
    return pow(u_t + value * u_x - nu * derivative(u_x, point, 0), 2);
  });
  const kl::Objective<2> boundary(
      [&](auto point) { return pow(u(point) + sin(pi * point[0]), 2); });

  const auto train = [&](auto optimizer, const char* name, int steps) {
    kl::Minimizer minimizer(optimizer, model);
    for (int step = 0; step < steps; ++step) {
      const double loss = minimizer.step(equation(inside), boundary(edge));
      if (step % 500 == 0) std::printf("%s, step %d: loss %.2e\n", name, step, loss);
    }
  };
  train(kl::Adam{.learning_rate = 3e-3}, "Adam", is_short ? 50 : 1000);
  train(kl::Lbfgs{}, "L-BFGS", is_short ? 100 : 3000);

  const double error =
      relative_error(kl::Objective<2>(u), is_short ? 32 : 256, is_short ? 10 : 100);
  std::printf("relative error %.2e\n", error);
  return error < (is_short ? 0.7 : 1e-2) ? 0 : 1;
}
