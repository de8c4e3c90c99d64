// expect: the result of a branch does not fit the earlier results
// shows: LayerNumber<2>
// shows: ItsInput<4, 8>
// shows: ItsBranchGives<4, 6>
// shows: TheBranchesBeforeGive<4, 8>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net =
    kl::Chain<kl::Input<2, 8>, kl::Conv<4, 1>, kl::Add<kl::Block<>, kl::Conv<4, 3>>, kl::Flatten>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
