// Writes the models whose headers generated_test.cpp includes.

#include <fstream>
#include <limits>

#include "tests/convert/amp_files.hpp"
#include "tests/convert/every_layer.hpp"

int main() {
  namespace kl = kinglet;
  using kl::detail::describe;
  using Limits = std::numeric_limits<double>;
  write_model_file(kl::test::everything_model(), "everything.safetensors");
  write_model_file(kl::test::with_weights(describe<kl::test::Branching>()),
                   "branching.safetensors");
  std::ofstream("amp.nam") << kl::test::gated_wavenet();

  const std::vector<double> hard{
      0.1, -0.0, 1e22, Limits::denorm_min(), Limits::max(), -Limits::infinity()};
  kl::detail::write_model_file({describe<kl::Chain<kl::Input<2>, kl::Dense<2>>>(), hard, true},
                               "precise.safetensors");
  kl::detail::write_model_file({describe<kl::Chain<kl::Input<2>, kl::Apply<kl::Pow<3>>>>(), {}},
                               "weightless.safetensors");
}
