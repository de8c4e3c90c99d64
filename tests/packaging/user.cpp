// A user's program that reaches every dependency of the library. It exits with 1 on a wrong result.

#include <bit>
#include <cstdint>
#include <iostream>
#include <kinglet/kinglet.hpp>
#include <vector>

namespace kl = kinglet;

namespace {

bool throws_error(const auto& action) {
  try {
    action();
  } catch (const kl::Error&) {
    return true;
  }
  return false;
}

bool expect(bool holds, const char* what) {
  if (!holds) std::cerr << "failed: " << what << '\n';
  return holds;
}

}  // namespace

int main() {
  std::vector<float> x;
  std::vector<float> y;
  for (int step = -50; step <= 50; ++step) {
    x.push_back(static_cast<float>(step) / 50);
    y.push_back(x.back() * x.back());
  }

  kl::Model<kl::Chain<kl::Input<1>, kl::Dense<16, kl::Tanh>, kl::Dense<1>>> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::MeanSquaredError{}, kl::Adam{.learning_rate = 0.02});
  trainer.fit(x, y, {.epochs = 500, .batch_size = 0});
  const double loss = trainer.evaluate(x, y).loss;
  std::cout << "loss " << loss << " on " << kl::instruction_set() << '\n';

  // From its bits, since this file may be compiled with -ffast-math.
  x[7] = std::bit_cast<float>(std::uint32_t{0x7fc00000});

  // The best straight line leaves a loss of 0.09.
  const bool passed =
      expect(loss < 0.005, "the network fits a parabola") &&
      expect(throws_error([&] { trainer.step(x, y); }), "a NaN input is refused") &&
      expect(throws_error([] { return kl::read_idx<float>("absent.gz"); }), "no file is an error");
  return passed ? 0 : 1;
}
