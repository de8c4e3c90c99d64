// expect: the kernel does not fit its input
// shows: Conv<2, 9>
// shows: LayerNumber<5>
// shows: ItsInput<2, 6>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net =
    kl::Chain<kl::Input<2, 6>,
              kl::Residual<kl::Residual<kl::LayerNorm>, kl::Residual<kl::Conv<2, 9>>>, kl::Flatten>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
