// A user's program that needs nothing but the headers.

#include <array>
#include <kinglet/embed.hpp>

namespace kl = kinglet;

int main() {
  using Net = kl::Chain<kl::Input<2>, kl::Dense<1, kl::Relu>>;
  constexpr std::array<float, 3> stored{1, 2, 3};
  std::array<float, 1> y{};
  return kl::embed::predict<Net>(stored, {4, 5}, y) && y[0] == 17 ? 0 : 1;
}
