// Learns the exponential of 2x2 standard normal matrices.

#include <array>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <random>
#include <vector>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<4>, kl::Dense<32, kl::Tanh>, kl::Dense<16, kl::Tanh>, kl::Dense<4>>;

namespace {

using Matrix = std::array<float, 4>;  // row by row

// By its power series.
Matrix exponential(const Matrix& a) {
  Matrix term{1, 0, 0, 1};
  Matrix sum = term;
  for (int power = 1; power < 30; ++power) {
    const auto k = static_cast<float>(power);
    term = {(term[0] * a[0] + term[1] * a[2]) / k, (term[0] * a[1] + term[1] * a[3]) / k,
            (term[2] * a[0] + term[3] * a[2]) / k, (term[2] * a[1] + term[3] * a[3]) / k};
    for (std::size_t i = 0; i < 4; ++i) sum[i] += term[i];
  }
  return sum;
}

struct DataSet {
  std::vector<Matrix> x;
  std::vector<Matrix> y;
};

DataSet make_data(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  DataSet data{std::vector<Matrix>(count), {}};
  for (Matrix& matrix : data.x) {
    for (float& value : matrix) value = normal(random);
    data.y.push_back(exponential(matrix));
  }
  return data;
}

}  // namespace

int main() {
  const DataSet training = make_data(10'000, 1);
  const DataSet test = make_data(2'000, 2);

  kl::Model<Net> model(kl::Seed{1});
  const int epochs = 100;
  const int steps = epochs * 100;
  kl::Trainer trainer(model, kl::MeanSquaredError{},
                      kl::Adam{.learning_rate = 1e-2, .schedule = {.cosine_steps = steps}});
  const double before = trainer.evaluate(test.x, test.y).loss;
  trainer.fit(training.x, training.y, {.epochs = epochs, .batch_size = 100});
  const double after = trainer.evaluate(test.x, test.y).loss;

  std::printf("test loss %.4f before training, %.4f after\n", before, after);
  return after < before / 20 ? 0 : 1;
}
