// expect: this layer looks ahead in time
// shows: Conv<4, 3
// shows: LayerNumber<2>
// expect: this layer does not give one frame for each frame
// shows: Lstm<3
#include <kinglet/embed.hpp>
#include <kinglet/stream.hpp>

namespace kl = kinglet;

int main() {
  const kl::Model<kl::Chain<kl::Input<1, 32>, kl::Gru<2>, kl::Conv<4, 3, kl::Pad<1>>>> model;
  kl::Stream stream(model);

  using Tagger = kl::Chain<kl::Input<1, 32>, kl::Lstm<3, kl::LastStep>>;
  const float stored[Tagger::parameter_count] = {};
  kl::embed::State<Tagger> state;
  float y[3];
  kl::embed::process<Tagger>(stored, state, {1}, y);
}
