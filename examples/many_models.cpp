// Trains many small models at once inside the program's own parallel loop: each learns a sine wave
// of another phase. Kinglet shares that loop's threads and starts none.

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <vector>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<1>, kl::Dense<16, kl::Tanh>, kl::Dense<1>>;

int main() {
  std::vector<float> x(256);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i) / 64 - 2;

  std::vector<kl::Model<Net>> models;
  models.reserve(32);
  for (int seed = 0; seed < 32; ++seed) models.emplace_back(kl::Seed{seed});
  std::vector<double> losses(models.size());

  tbb::parallel_for(std::size_t{0}, models.size(), [&](std::size_t i) {
    std::vector<float> y = x;
    for (float& value : y) value = std::sin(value + 0.2F * static_cast<float>(i));
    kl::Trainer trainer(models[i], kl::MeanSquaredError{}, kl::Adam{.learning_rate = 1e-2},
                        {.threads = 1});
    trainer.fit(x, y, {.epochs = 200, .progress = false});
    losses[i] = trainer.evaluate(x, y).loss;
  });

  std::printf("%zu models, with losses from %.1e to %.1e\n", models.size(),
              std::ranges::min(losses), std::ranges::max(losses));
  return std::ranges::all_of(losses, [](double loss) { return loss < 1e-2; }) ? 0 : 1;
}
