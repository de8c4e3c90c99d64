// Step 1 of `examples/whole_way/run.sh build distortion`: fits an LSTM to a distortion with memory.

#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <vector>

#include "circuit.hpp"

namespace kl = kinglet;

constexpr int window = 160;
constexpr int warm_up = 32;  // frames that the loss leaves out, while the state settles

using Net =
    kl::Chain<kl::Input<1, window>, kl::Lstm<12>, kl::Conv<1, 1>, kl::Slice<warm_up, window, 1>>;

int main() {
  std::vector<float> dry;
  std::vector<float> wet;
  for (int take = 0; take < 256; ++take) {
    Circuit circuit;
    for (int frame = 0; const float x : play(window, take)) {
      dry.push_back(x);
      const float y = circuit(x);
      if (frame++ >= warm_up) wet.push_back(y);
    }
  }

  kl::Model<Net> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::MeanSquaredError{}, kl::Adam{.learning_rate = 2e-2});
  trainer.fit(dry, wet, {.epochs = 100, .batch_size = 64});
  trainer.optimizer().learning_rate = 3e-3;
  trainer.fit(dry, wet, {.epochs = 25, .batch_size = 64});
  std::printf("mean squared error %g\n", trainer.evaluate(dry, wet).loss);
  kl::save(model, "pedal.safetensors");
}
