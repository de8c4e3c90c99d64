// Trains one model on data that is spread over several processes: is a point inside a circle?
// Usage: mpirun -n 3 several_machines

#include <cstdio>
#include <exception>
#include <kinglet/kinglet.hpp>
#include <kinglet/mpi.hpp>
#include <random>
#include <vector>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<2>, kl::Dense<16, kl::Tanh>, kl::Dense<2>>;

int main() try {
  const kl::Mpi mpi;

  // Each rank makes, or reads, its own shard. Their sizes may differ.
  std::mt19937 random(static_cast<unsigned>(mpi.rank()));
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<std::array<float, 2>> points;
  std::vector<int> labels;
  for (int i = 0; i < 1000 + 200 * mpi.rank(); ++i) {
    const auto [x, y] = points.emplace_back(std::array{uniform(random), uniform(random)});
    labels.push_back(x * x + y * y < 0.6F ? 1 : 0);
  }

  kl::Model<Net> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::CrossEntropy{}, kl::Adam{.learning_rate = 5e-2});
  mpi.distribute(trainer);

  // Every rank makes these calls, and gets the results for all shards together.
  trainer.fit(points, labels, {.epochs = 20, .batch_size = 256});
  const double accuracy = trainer.evaluate(points, labels).accuracy;

  if (mpi.rank() == 0) std::printf("accuracy %.1f%% on %d ranks\n", 100 * accuracy, mpi.size());
  return accuracy > 0.95 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "several_machines: %s\n", error.what());
  return 1;
}
