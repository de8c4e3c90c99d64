// From a CSV table to a saved model that predicts a price, in the table's own units.

#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

// The first Normalize standardises the features, and the last gives the result its units.
using Net =
    kl::Chain<kl::Input<2>, kl::Normalize, kl::Dense<32, kl::Relu>, kl::Dense<1>, kl::Normalize>;

namespace {

double price_of(double area, double age) { return 2500 * area * (1.3 - age / 80); }

void write_houses(const char* path) {
  std::ofstream file(path);
  file << "area,age,price\n";
  for (int i = 0; i < 1000; ++i) {
    const double area = 100 + 40 * std::sin(i);
    file << area << ',' << i % 50 << ',' << price_of(area, i % 50) << '\n';
  }
}

}  // namespace

int main() {
  write_houses("houses.csv");
  const auto table = kl::read_table<float>("houses.csv", {.target = "price"});

  kl::Model<Net> model;
  const auto loss = kl::set_normalization(model, table.x, table.y);
  kl::Trainer trainer(model, loss);
  trainer.fit(table.x, table.y, {.epochs = 50});
  kl::save(model, "houses.safetensors");

  // Another program needs only the file.
  kl::AnyPredictor predict("houses.safetensors");
  std::array<float, 1> price{};
  predict({120, 10}, price);
  std::printf("120 square metres, 10 years old: %.0f, and in truth %.0f\n", price[0],
              price_of(120, 10));
  return std::abs(price[0] / price_of(120, 10) - 1) < 0.02 ? 0 : 1;
}
