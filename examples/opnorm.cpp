// Learns the spectral norm, the largest singular value, of 8x8 standard normal matrices.
// Usage: opnorm [MATRICES [STEPS]]

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <kinglet/kinglet.hpp>
#include <numbers>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace kl = kinglet;

// clang-format off
using Net = kl::Chain<kl::Input<1, 8, 8>,
                      kl::Conv<64, 3, kl::Relu>, kl::Conv<64, 3, kl::Relu>,
                      kl::Conv<32, 3, kl::Relu>, kl::Flatten,
                      kl::Dense<64, kl::Relu>, kl::Dense<16, kl::Relu>, kl::Dense<1>>;
// clang-format on

namespace {

constexpr std::size_t side = 8;
using Matrix = std::array<float, side * side>;

// By Box and Muller: std::normal_distribution differs from one standard library to the next.
float standard_normal(std::mt19937& random) {
  const auto uniform = [&] { return (static_cast<double>(random()) + 0.5) * 0x1p-32; };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return static_cast<float>(radius * std::cos(2 * std::numbers::pi * uniform()));
}

// By power iteration: multiplies a unit vector by the matrix and its transpose in turn.
float spectral_norm(const Matrix& matrix) {
  std::array<double, side> direction{1};
  double length = 0;
  for (int round = 0; round < 200; ++round) {
    std::array<double, side> image{};
    for (std::size_t i = 0; i < side; ++i) {
      for (std::size_t j = 0; j < side; ++j) {
        image[i] += matrix[round % 2 == 0 ? i * side + j : j * side + i] * direction[j];
      }
    }
    double squares = 0;
    for (const double value : image) squares += value * value;
    length = std::sqrt(squares);
    for (std::size_t i = 0; i < side; ++i) direction[i] = image[i] / length;
  }
  return static_cast<float>(length);
}

void train(std::size_t count, std::size_t steps) {
  std::mt19937 random(1);
  std::vector<Matrix> matrices(count);
  std::vector<float> norms;
  for (Matrix& matrix : matrices) {
    for (float& value : matrix) value = standard_normal(random);
    norms.push_back(spectral_norm(matrix));
  }
  std::printf("opnorm: %zu parameters, %zu matrices, instruction set %s\n", Net::parameter_count,
              count, std::string(kl::instruction_set()).c_str());

  kl::Model<Net> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::MeanSquaredError{}, kl::Adam{.learning_rate = 1e-3});
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t step = 1; step <= steps; ++step) {
    const double loss = trainer.step(matrices, norms);
    if (step != 1 && step % 10 != 0 && step != steps) continue;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("step %3zu  loss %7.4f  %7.0f samples/s\n", step, loss,
                static_cast<double>(step * count) / elapsed.count());
    std::fflush(stdout);
  }
  std::printf("final loss %.4f\n", trainer.evaluate(matrices, norms).loss);
}

std::size_t positive_number(const std::string& text) {
  std::size_t number = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number == 0) {
    throw std::runtime_error("'" + text +
                             "' is not a positive number; usage: opnorm [MATRICES [STEPS]]");
  }
  return number;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc > 3) throw std::runtime_error("usage: opnorm [MATRICES [STEPS]]");
    train(argc > 1 ? positive_number(argv[1]) : 10'000, argc > 2 ? positive_number(argv[2]) : 100);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opnorm: %s\n", error.what());
    return 1;
  }
}
