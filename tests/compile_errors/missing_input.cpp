// expect: a Chain starts with Input
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net = kl::Chain<kl::Dense<4>, kl::Dense<2>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
