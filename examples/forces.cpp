// Fits an energy to forces alone. One network gives the energy of each pair of three atoms in a
// plane, and the forces are the gradient of the sum.

#include <array>
#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <random>
#include <vector>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<1>, kl::Dense<16, kl::Silu>, kl::Dense<16, kl::Silu>, kl::Dense<1>>;

namespace {

auto forces_from(const auto& pair_energy, kl::TracedVector<6> places) {
  const std::array atoms{slice<0, 2>(places), slice<2, 4>(places), slice<4, 6>(places)};
  kl::TracedVector<1> energy;
  for (std::size_t i = 0; i < 3; ++i) {
    energy += pair_energy(sqrt(sum(pow(atoms[i] - atoms[(i + 1) % 3], 2))));
  }
  return -gradient(energy, places);
}

}  // namespace

int main() {
  // Shaken triangles, and their forces in Morse's potential.
  std::mt19937 random(1);
  std::uniform_real_distribution<float> shake(-0.25F, 0.25F);
  std::vector<std::array<float, 6>> places(128, {0, 0, 1.2F, 0, 0.6F, 1.04F});
  for (auto& triangle : places) {
    for (float& coordinate : triangle) coordinate += shake(random);
  }
  const auto morse = [](auto distance) { return pow(1 - exp(1 - distance), 2); };
  const std::vector<float> forces =
      kl::Objective<6>([&](auto atoms) { return forces_from(morse, atoms); }).values(places);

  kl::Model<Net> model(kl::Seed{1}, kl::Glorot{});
  const kl::Objective<6, 6> mismatch(
      [&](auto atoms, auto measured) { return pow(forces_from(model, atoms) - measured, 2); });
  kl::Minimizer minimizer(kl::Lbfgs{}, model);
  for (int step = 0; step < 100; ++step) minimizer.step(mismatch(places, forces));

  // Forces fix an energy only up to a constant.
  const std::vector<float> energies = model.predict({1, 1.5F});
  const double rise = energies[1] - energies[0];
  const double truth = std::pow(1 - std::exp(-0.5), 2);
  std::printf("from 1 to 1.5 the energy rises by %.4f; the truth is %.4f\n", rise, truth);
  return std::abs(rise - truth) < 2e-3 ? 0 : 1;
}
