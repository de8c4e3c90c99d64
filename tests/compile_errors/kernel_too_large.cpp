// expect: the kernel does not fit its input
// shows: Conv<16, 5>
// shows: LayerNumber<3>
// shows: ItsInput<6, 4, 4>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<1, 12, 12>, kl::Conv<6, 5, kl::Relu>, kl::MaxPool<2>,
                      kl::Conv<16, 5>, kl::MaxPool<2>, kl::Dense<10>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
