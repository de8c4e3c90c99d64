// Squeezes pictures of a disc, 256 pixels each, through four numbers, and draws them again.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <random>
#include <span>
#include <vector>

namespace kl = kinglet;

constexpr int side = 16;

// clang-format off
using Encoder = kl::Chain<kl::Input<1, side, side>,
                          kl::Conv<8, 4, kl::Relu, kl::Stride<2>, kl::Pad<1>>,
                          kl::Conv<8, 4, kl::Relu, kl::Stride<2>, kl::Pad<1>>,
                          kl::Flatten, kl::Dense<4>>;
// Both ways to double a picture's sides: a ConvTranspose, and an Upsample before a Conv.
using Decoder = kl::Chain<kl::Input<4>,
                          kl::Dense<128, kl::Relu>, kl::Reshape<8, 4, 4>,
                          kl::ConvTranspose<8, 4, kl::Stride<2>, kl::Pad<1>>, kl::PRelu,
                          kl::Upsample<2>, kl::Conv<1, 3, kl::Pad<1>, kl::Edge>>;
// clang-format on
using Autoencoder = kl::Chain<kl::Input<1, side, side>, Encoder, Decoder>;

namespace {

std::vector<float> discs(int count, std::mt19937& random) {
  std::uniform_real_distribution<float> place(4, side - 5);
  std::uniform_real_distribution<float> size(2, 4);
  std::vector<float> pixels;
  for (int disc = 0; disc < count; ++disc) {
    const float x = place(random);
    const float y = place(random);
    const float radius = size(random);
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        const float distance = std::hypot(float(column) - x, float(row) - y);
        pixels.push_back(std::clamp(0.5F + (radius - distance) / 2, 0.0F, 1.0F));
      }
    }
  }
  return pixels;
}

void print_side_by_side(std::span<const float> left, std::span<const float> right) {
  for (std::size_t row = 0; row < side; ++row) {
    for (const std::span picture : {left, right}) {
      for (const float pixel : picture.subspan(row * side, side)) {
        const char shade = " .:o#"[std::lround(4 * std::clamp(pixel, 0.0F, 1.0F))];
        std::printf("%c%c", shade, shade);
      }
    }
    std::printf("\n");
  }
}

}  // namespace

int main() {
  std::mt19937 random(1);
  const std::vector<float> training = discs(2048, random);
  const std::vector<float> test = discs(256, random);

  kl::Model<Autoencoder> model(kl::Seed{1});
  kl::Trainer trainer(
      model, kl::MeanSquaredError{},
      kl::Adam{.learning_rate = 1e-2, .schedule = {.warmup_steps = 64, .cosine_steps = 576}});
  trainer.fit(training, training, {.epochs = 10, .batch_size = 32});
  const double loss = trainer.evaluate(test, test).loss;

  // The Encoder is layer 1, and its parameters lie as they do in a model of its own.
  kl::Model<Encoder> encoder;
  std::ranges::copy(model.parameters(1), encoder.parameters().begin());
  const auto picture = std::span(test).first(Encoder::input_size);
  print_side_by_side(picture, model.predict(picture));
  std::printf("its code:");
  for (const double number : encoder.predict(picture)) std::printf(" %.2f", number);
  std::printf("\ntest loss %.5f\n", loss);
  return loss < 0.005 ? 0 : 1;  // the mean picture, drawn for every disc, has a loss of 0.057
}
