// expect: y must hold Net::output_size values for each sample in x
#include <kinglet/embed.hpp>

namespace kl = kinglet;

int main() {
  const float stored[3] = {};
  const float x[2] = {};
  float y[2];
  kl::embed::predict<kl::Chain<kl::Input<2>, kl::Dense<1>>>(stored, x, y);
}
