// expect: Dense takes only an activation and NoBias
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<4>, kl::Dense<4, kl::Relu, kl::Stride<2>>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
