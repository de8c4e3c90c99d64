// expect: no Keep before this Recall has its name
// shows: LayerNumber<6>
// shows: skpi
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<4>, kl::Keep<"skip">, kl::Dense<8>,
                      kl::Concat<kl::Block<kl::Dense<2>>, kl::Recall<"skpi">>, kl::Dense<2>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
