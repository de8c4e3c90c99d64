// Fits a wave with an activation, a loss and a layer that the library knows nothing of.

#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

// An activation and a loss are only their formulas: Kinglet differentiates them.
struct Mish {
  auto operator()(auto x) const { return x * tanh(kl::Softplus{}(x)); }
};

struct PseudoHuber {
  auto operator()(auto prediction, auto target) const {
    return sqrt(1 + pow(prediction - target, 2)) - 1;
  }
};

// A layer gives its shapes, its parameters and both passes: y[i] = sin(frequency[i] * x).
template <int Count>
struct Waves {
  static constexpr const char* name = "Waves";

  static constexpr std::optional<kl::Shape> output_shape(kl::Shape input) {
    if (input.size() != 1) return std::nullopt;
    return kl::Shape{Count};
  }

  static constexpr auto parameters(kl::Shape /*input*/) {
    return std::array{kl::Parameter{.name = "frequency", .shape = {Count}, .low = 1, .high = 10}};
  }

  template <class T>
  static void forward(const kl::ForwardTile<T>& tile) {
    for (int i = 0; i < Count; ++i) {
      for (int sample = 0; sample < tile.samples; ++sample) {
        tile.y(i, sample) = std::sin(tile.parameters[i] * tile.x(0, sample));
      }
    }
  }

  template <class T>
  static void backward(const kl::BackwardTile<T>& tile) {
    for (int i = 0; i < Count; ++i) {
      for (int sample = 0; sample < tile.samples; ++sample) {
        const T x = tile.x(0, sample);
        const T slope = tile.dy(i, sample) * std::cos(tile.parameters[i] * x);
        tile.dx(0, sample) += slope * tile.parameters[i];
        tile.parameter_gradient[i] += slope * x;
      }
    }
  }
};

using Net = kl::Chain<kl::Input<1>, kl::Custom<Waves<8>>, kl::Dense<16, Mish>, kl::Dense<1>>;

int main() {
  std::vector<float> x;
  std::vector<float> y;
  for (int i = -200; i <= 200; ++i) {
    x.push_back(static_cast<float>(i) / 100);
    y.push_back(std::sin(3 * x.back()) + std::abs(std::sin(7 * x.back())));
  }

  kl::Model<Net> model(kl::Seed{1});
  kl::summary(model);
  kl::Trainer trainer(model, PseudoHuber{}, kl::Adam{.learning_rate = 1e-2});
  const double before = trainer.evaluate(x, y).loss;
  trainer.fit(x, y, {.epochs = 100});
  const double after = trainer.evaluate(x, y).loss;
  std::printf("The loss went from %.4f to %.4f.\n", before, after);
  return after < before / 10 ? 0 : 1;
}
