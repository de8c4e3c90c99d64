// expect: the output must not be const
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

int main() {
  kl::Model<kl::Chain<kl::Input<2>, kl::Dense<2>>> model;
  const std::vector<float> y(2);
  kl::Backprop(model).forward({1, 2}, y);
}
