// A physics-informed fit: solves u'' = -pi^2 sin(pi t), with u(0) = u(1) = 0, from the equation
// alone.

#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <numbers>
#include <vector>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<1>, kl::Dense<16, kl::Tanh>, kl::Dense<16, kl::Tanh>, kl::Dense<1>>;

int main() {
  constexpr double pi = std::numbers::pi;
  std::vector<float> inside(32);
  for (int i = 0; float& t : inside) t = (static_cast<float>(i++) + 0.5F) / 32;

  kl::Model<Net> u(kl::Seed{1});
  const auto slope = [&](auto t) { return derivative(u(t), t, 0); };
  const kl::Objective<1> equation(
      [&](auto t) { return pow(derivative(slope(t), t, 0) + pi * pi * sin(pi * t), 2); });
  const kl::Objective<1> boundary([&](auto t) { return pow(u(t), 2); });
  kl::Minimizer minimizer(kl::Lbfgs{}, u);
  for (int step = 0; step < 200; ++step) minimizer.step(equation(inside), boundary({0, 1}));

  // The solution is sin(pi t).
  const kl::Objective<1> squares([&](auto t) { return pow(u(t) - sin(pi * t), 2); });
  double mean = 0;
  for (const float square : squares.values(inside)) mean += square / 32;
  std::printf("root-mean-square error %.1e; u'(0) = %.4f, where the truth is pi\n", std::sqrt(mean),
              kl::Objective<1>(slope).values({0})[0]);
  return std::sqrt(mean) < 1e-3 ? 0 : 1;
}
