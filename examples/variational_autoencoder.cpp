// A variational autoencoder: learns two numbers that describe 8x8 pictures of a square, and then
// draws new pictures.

#include <array>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <vector>

namespace kl = kinglet;

// Gives the code's means, and then the logarithms of its variances.
using Encoder = kl::Chain<kl::Input<64>, kl::Dense<32, kl::Silu>, kl::Dense<4>>;
using Decoder = kl::Chain<kl::Input<2>, kl::Dense<32, kl::Silu>, kl::Dense<64>>;

int main() {
  std::vector<std::array<float, 64>> pictures(25);
  for (std::size_t place = 0; place < pictures.size(); ++place) {
    for (std::size_t i = 0; i < 16; ++i) {
      pictures[place][(place / 5 + i / 4) * 8 + place % 5 + i % 4] = 1;
    }
  }

  kl::Model<Encoder> encoder(kl::Seed{1});
  kl::Model<Decoder> decoder(kl::Seed{2});
  const kl::Objective<64> bound([&](auto picture) {
    const auto output = encoder(picture);
    const auto center = slice<0, 2>(output);
    const auto log_variance = slice<2, 4>(output);
    const auto code = center + exp(log_variance / 2) * kl::normal_noise<2>();
    const auto divergence = sum(center * center + exp(log_variance) - log_variance - 1) / 2;
    return sum(kl::BinaryCrossEntropy{}(decoder(code), picture)) + divergence;
  });

  const int steps = 1500;
  kl::Minimizer minimizer(kl::Adam{.learning_rate = 2e-2, .schedule = {.cosine_steps = steps}},
                          encoder, decoder);
  float loss = 0;
  for (int step = 0; step < steps; ++step) loss = minimizer.step(bound(pictures));

  const kl::Objective<> dream([&] { return decoder(kl::normal_noise<2>()) > 0; });
  for (int pixel = 0; const float is_set : dream.values()) {
    std::printf("%s%s", is_set > 0 ? "##" : " .", ++pixel % 8 == 0 ? "\n" : "");
  }
  // No model gets below log(25), or 3.2. One that ignores the code stays above 30.
  std::printf("negative evidence bound %.1f\n", loss);
  return loss < 10 ? 0 : 1;
}
