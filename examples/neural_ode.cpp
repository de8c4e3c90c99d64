// A neural ODE: learns the right-hand side of du/dt = f(u) from where points end up, by taking the
// gradient back through every step of the solver.

#include <array>
#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <random>
#include <vector>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<2>, kl::Dense<32, kl::Tanh>, kl::Dense<2>>;

int main() {
  // A damped spiral, f(x, y) = (-0.2 x - y, x - 0.2 y), seen at the times 0 and 1.
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  const float cosine = std::exp(-0.2F) * std::cos(1.0F);
  const float sine = std::exp(-0.2F) * std::sin(1.0F);
  std::vector<std::array<float, 2>> start(64);
  std::vector<std::array<float, 2>> end;
  for (auto& [x, y] : start) {
    x = uniform(random);
    y = uniform(random);
    end.push_back({x * cosine - y * sine, x * sine + y * cosine});
  }

  kl::Model<Net> f(kl::Seed{1});
  const kl::Objective<2, 2> miss([&](auto u, auto target) {
    constexpr double dt = 0.1;
    for (int step = 0; step < 10; ++step) u += dt * f(u + dt / 2 * f(u));  // the midpoint method
    return pow(u - target, 2);
  });
  const int steps = 1000;
  kl::Minimizer minimizer(kl::Adam{.learning_rate = 2e-2, .schedule = {.cosine_steps = steps}}, f);
  for (int step = 0; step < steps; ++step) minimizer.step(miss(start, end));

  const std::vector<float> slope = f.predict({0.5F, 0.5F});
  std::printf("f(0.5, 0.5) = (%.3f, %.3f); the truth is (-0.6, 0.4)\n", slope[0], slope[1]);
  return std::hypot(slope[0] + 0.6, slope[1] - 0.4) < 0.05 ? 0 : 1;
}
