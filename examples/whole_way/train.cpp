// Step 1 of run.sh: learns the two coordinates of a point on a circle from its angle.

#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <vector>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<1>, kl::Dense<32, kl::Tanh>, kl::Dense<32, kl::Tanh>, kl::Dense<2>>;

int main() {
  std::vector<float> angles;
  std::vector<float> points;
  for (int i = -256; i <= 256; ++i) {
    const float angle = static_cast<float>(i) / 80;
    angles.push_back(angle);
    points.insert(points.end(), {std::cos(angle), std::sin(angle)});
  }

  kl::Model<Net> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::MeanSquaredError{}, kl::Adam{.learning_rate = 3e-3});
  trainer.fit(angles, points, {.epochs = 200});
  trainer.optimizer().learning_rate = 3e-4;
  trainer.fit(angles, points, {.epochs = 50});
  std::printf("mean squared error %g\n", trainer.evaluate(angles, points).loss);
  kl::save(model, "circle.safetensors");
}
