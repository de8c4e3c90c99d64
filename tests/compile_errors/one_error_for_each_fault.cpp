// Many wrong networks share this file, since each file takes seconds.
#include <kinglet/kinglet.hpp>

using namespace kinglet;

template <class Net>
void train() {
  Model<Net> model;
  Trainer trainer(model, MeanSquaredError{});
  trainer.step(std::array<float, Net::input_size>{}, std::array<float, Net::output_size>{});
}

struct Difference {
  auto operator()(auto a, auto b) const { return a - b; }
};

using Inner = Chain<Input<5>, Dense<2>>;

// clang-format off
// expect: a Chain inside another
// shows: LayerNumber<2>, kinglet::detail::ItsInput<17>
template void train<Chain<Input<4>, Dense<17>, Inner, Dense<3>>>();
// expect: one argument for each of its branches
template void train<Chain<Input<4>, Combine<Difference, Block<>, Block<>, Dense<4>>>>();
// expect: they must have one rank
template void train<Chain<Input<4, 1>, Multiply<Block<>, Flatten>>>();
// expect: may differ in their first axis only
template void train<Chain<Input<4, 6>, Concat<Block<>, MaxPool<2>>>>();
// expect: at least one branch
template void train<Chain<Input<4>, Add<>>>();
// expect: an activation on its own goes in Apply
template void train<Chain<Input<4>, Add<Block<>, Relu>>>();
// expect: an End that is within its input
template void train<Chain<Input<4>, Block<Slice<2, 5>>>>();
// expect: has 1 to 63 bytes
template void train<Chain<Input<4>, Keep<"">>>();
// expect: Causal needs [channels][length]
template void train<Chain<Input<1, 8, 8>, Conv<2, 3, Causal>>>();
// expect: Causal in place of Pad
template void train<Chain<Input<1, 8>, Conv<2, 3, Causal, Pad<1>>>>();
// expect: OutputPad must be
template void train<Chain<Input<1, 8>, ConvTranspose<2, 3, Stride<2>, OutputPad<2>>>>();
// expect: this layer needs [channels][length] or [channels][height][width]
template void train<Chain<Input<4>, Upsample<2>>>();
// expect: the padding must be narrower than its input
template void train<Chain<Input<1, 3>, Padding<3, 0, Reflect>>>();
// expect: a reduction names one or more axes
template void train<Chain<Input<4, 3>, ReduceMean<2>>>();
// expect: the momentum of a BatchNorm
template void train<Chain<Input<4>, BatchNormWith<Momentum<2>>>>();
// expect: LayerNormWith takes only
template void train<Chain<Input<4>, LayerNormWith<Momentum<0.5>>>>();
// expect: as Lstm and Gru need
template void train<Chain<Input<4>, Lstm<8>>>();
// expect: Lstm and Gru take only
template void train<Chain<Input<4, 9>, Gru<8, Tanh>>>();
// clang-format on
