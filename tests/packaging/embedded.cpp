// A user's program that needs nothing but the headers. Its size is checked too.

#include <array>
#include <kinglet/embed.hpp>

namespace kl = kinglet;

using Policy =
    kl::Chain<kl::Input<16>, kl::Dense<64, kl::Relu>, kl::Dense<64, kl::Relu>, kl::Dense<4>>;

int main() {
  std::array<float, kl::embed::stored_count<Policy>> stored{};
  stored.fill(0.25F);
  std::array<float, 16> x{};
  x.fill(1);
  std::array<float, 4> y{};
  // The layers give 4.25, then 68.25, then this.
  return kl::embed::predict<Policy>(stored, x, y) && y[3] == 1092.25F ? 0 : 1;
}
