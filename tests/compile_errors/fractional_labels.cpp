// expect: labels are integers
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

int main() {
  kl::Model<kl::Chain<kl::Input<2>, kl::Dense<2>>> model;
  kl::Trainer(model, kl::CrossEntropy{}).step({1, 2}, std::vector<float>(1));
}
