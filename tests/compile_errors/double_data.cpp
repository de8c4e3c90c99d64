// expect: the data must have the model's precision
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

int main() {
  kl::Model<kl::Chain<kl::Input<2>, kl::Dense<2>>> model;
  model.predict(std::vector<double>(2));
}
