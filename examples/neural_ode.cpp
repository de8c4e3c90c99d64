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

namespace {

using Values = std::vector<double>;  // two for each point

constexpr std::size_t solver_steps = 10;
constexpr double dt = 0.1;

Values plus(Values a, double factor, const Values& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

// The midpoint method: u becomes u + dt f(u + dt/2 f(u)).
class Solver {
 public:
  explicit Solver(const kl::Model<Net, double>& model) : backprop_(model) {}

  Values forward(Values u) {
    Values slope(u.size());
    for (std::size_t step = 0; step < solver_steps; ++step) {
      backprop_.forward(u, slope);
      starts_[step] = u;
      middles_[step] = plus(u, dt / 2, slope);
      backprop_.forward(middles_[step], slope);
      u = plus(u, dt, slope);
    }
    return u;
  }

  // `du` is the loss's gradient with respect to what `forward` returned.
  Values backward(Values du) {
    const Values zeros(du.size());
    Values gradient(Net::parameter_count);
    for (std::size_t step = solver_steps; step-- > 0;) {
      Values at_middle = zeros;
      backprop_.backward(
          middles_[step], plus(zeros, dt, du),
          {.parameter_gradient = gradient, .input_gradient = at_middle, .accumulate = true});
      du = plus(du, 1, at_middle);
      backprop_.backward(
          starts_[step], plus(zeros, dt / 2, at_middle),
          {.parameter_gradient = gradient, .input_gradient = du, .accumulate = true});
    }
    return gradient;
  }

 private:
  kl::Backprop<Net, double> backprop_;
  std::array<Values, solver_steps> starts_;
  std::array<Values, solver_steps> middles_;
};

}  // namespace

int main() {
  // A damped spiral, f(x, y) = (-0.2 x - y, x - 0.2 y), seen at the times 0 and 1.
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Values start;
  Values end;
  for (int point = 0; point < 64; ++point) {
    const double x = uniform(random);
    const double y = uniform(random);
    start.push_back(x);
    start.push_back(y);
    end.push_back(std::exp(-0.2) * (x * std::cos(1) - y * std::sin(1)));
    end.push_back(std::exp(-0.2) * (x * std::sin(1) + y * std::cos(1)));
  }

  kl::Model<Net, double> model(kl::Seed{1});
  Solver solver(model);
  const int steps = 1500;
  kl::Updater updater(model, kl::Adam{.learning_rate = 2e-2, .schedule = {.cosine_steps = steps}});
  for (int step = 0; step < steps; ++step) {
    // The gradient of the mean squared error.
    Values du = plus(solver.forward(start), -1, end);
    for (double& value : du) value *= 2 / static_cast<double>(du.size());
    updater.step(solver.backward(du));
  }

  const Values slope = model.predict({0.5, 0.5});
  std::printf("f(0.5, 0.5) = (%.3f, %.3f); the truth is (-0.6, 0.4)\n", slope[0], slope[1]);
  return std::hypot(slope[0] + 0.6, slope[1] - 0.4) < 0.05 ? 0 : 1;
}
