// expect: a Residual's layers must keep the shape
// shows: LayerNumber<2>
// shows: ItsInput<8>
// shows: ItsLayersGive<5>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<4>, kl::Dense<8>, kl::Residual<kl::Dense<5>>, kl::Dense<2>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
