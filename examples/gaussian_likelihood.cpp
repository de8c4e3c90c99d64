// A SampleLoss that needs two outputs at once: the network learns both the mean of noisy data and
// how large the noise is.

#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <random>
#include <vector>

namespace kl = kinglet;

// The outputs are the mean and the logarithm of the variance.
using Net = kl::Chain<kl::Input<1>, kl::Dense<16, kl::Tanh>, kl::Dense<2>>;

namespace {

struct NegativeLogLikelihood {
  auto operator()(const auto& output, const auto& target) const {
    return 0.5 * (output[1] + pow(target[0] - output[0], 2) * exp(-output[1]));
  }
};

float true_mean(float x) { return std::sin(2 * x); }
float true_deviation(float x) { return 0.3F + 0.2F * x; }

}  // namespace

int main() {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::normal_distribution<float> normal;
  std::vector<float> x(8000);
  std::vector<float> y(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = uniform(random);
    y[i] = true_mean(x[i]) + true_deviation(x[i]) * normal(random);
  }

  kl::Model<Net> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::SampleLoss<1>(NegativeLogLikelihood{}),
                      kl::Adam{.learning_rate = 3e-2, .schedule = {.cosine_steps = 16000}});
  trainer.fit(x, y, {.epochs = 200, .batch_size = 100});

  for (const float at : {-0.7F, 0.0F, 0.7F}) {
    const std::vector<float> output = model.predict({at});
    const float deviation = std::exp(output[1] / 2);
    std::printf("at %4.1f: %6.3f +- %.3f; the truth is %6.3f +- %.3f\n", at, output[0], deviation,
                true_mean(at), true_deviation(at));
    const float error = std::hypot(output[0] - true_mean(at), deviation - true_deviation(at));
    if (!(error < 0.06F)) return 1;
  }
}
