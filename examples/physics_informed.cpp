// A physics-informed fit: solves u'' = -pi^2 sin(pi t), with u(0) = u(1) = 0, from the equation
// alone. Backprop has no second derivatives, so u'' is a central difference. That needs double.

#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <numbers>
#include <vector>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<1>, kl::Dense<16, kl::Tanh>, kl::Dense<16, kl::Tanh>, kl::Dense<1>>;

int main() {
  constexpr double pi = std::numbers::pi;
  constexpr int points = 32;
  constexpr double h = 1e-3;

  // The two ends, then each inner point between its two neighbours.
  std::vector<double> t{0, 1};
  for (int point = 0; point < points; ++point) {
    for (const double offset : {-h, 0.0, h}) t.push_back((point + 0.5) / points + offset);
  }

  kl::Model<Net, double> model(kl::Seed{1});
  kl::Backprop backprop(model);
  const int steps = 3000;
  kl::Updater updater(model, kl::Adam{.learning_rate = 1e-2, .schedule = {.cosine_steps = steps}});
  std::vector<double> u(t.size());
  std::vector<double> du(t.size());
  std::vector<double> gradient(Net::parameter_count);
  for (int step = 0; step < steps; ++step) {
    // The loss is u(0)^2 + u(1)^2 + the mean squared residual of the equation.
    backprop.forward(t, u);
    du[0] = 2 * u[0];
    du[1] = 2 * u[1];
    for (std::size_t i = 3; i < t.size(); i += 3) {
      const double curvature = (u[i - 1] - 2 * u[i] + u[i + 1]) / (h * h);
      const double residual = curvature + pi * pi * std::sin(pi * t[i]);
      du[i - 1] = du[i + 1] = 2 * residual / points / (h * h);
      du[i] = -2 * du[i + 1];
    }
    backprop.backward(t, du, {.parameter_gradient = gradient});
    updater.step(gradient);
  }

  // The solution is sin(pi t). With one input and one output, the Jacobian is u'.
  std::vector<double> slope(t.size());
  backprop.forward(t, u);
  backprop.jacobian(t, slope);
  double squares = 0;
  for (std::size_t i = 0; i < t.size(); ++i) squares += std::pow(u[i] - std::sin(pi * t[i]), 2);
  const double error = std::sqrt(squares / static_cast<double>(t.size()));
  std::printf("root-mean-square error %.1e; u'(0) = %.4f, where the truth is pi\n", error,
              slope[0]);
  return error < 1e-2 ? 0 : 1;
}
