// expect: its input is not flat
// shows: ItsInput<2, 3>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Head = kl::Chain<kl::Input<2, 3>, kl::Dense<4>>;
using Net = kl::Chain<kl::Input<6>, kl::Reshape<2, 3>, Head>;

int main() { kl::Model<Net> model; }
