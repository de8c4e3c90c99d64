// expect: its input is not flat
// shows: LayerNumber<1>
// shows: ItsInput<1, 8, 8>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<1, 8, 8>, kl::Dense<10>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
