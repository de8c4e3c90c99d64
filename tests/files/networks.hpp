#pragma once

// The networks of the version*.safetensors files. Neither they nor those files ever change.

#include <kinglet/kinglet.hpp>

namespace kinglet::test {

struct SavedSwish {
  auto operator()(auto x) const { return x * sigmoid(1.702 * x); }
};

using EveryLayer =
    Chain<Input<6, 6, 2>, Permute<2, 0, 1>, Normalize,
          Conv<4, Size{3, 2}, Relu, Stride<Size{1, 2}>, Pad<1>, Groups<2>, NoBias>,
          MaxPool<2, Stride<1>, Dilation<2>>, AvgPool<2, Pad<1>, CeilMode, ExcludePad>, LayerNorm,
          Reshape<4, -1>, Conv<3, 2, SavedSwish, Dilation<2>>, Softmax, GlobalAvgPool,
          Residual<Dense<3, LeakyRelu<0.2>>, Residual<LayerNormWithEpsilon<0.01>, Apply<Gelu>>,
                   Normalize>,
          Residual<Dense<3, NoBias>>, Dropout<0.25>, Flatten, Dense<2>, LogSoftmax>;

using Regressor =
    Chain<Input<3>, Normalize, Dense<8, Tanh>, Dropout<0.2>, Dense<4, Tanh>, Dense<1>>;

struct SavedGate {
  auto operator()(auto value, auto gate) const { return value * sigmoid(gate) - gate; }
};

// All that version 2 adds.
using EveryBranch = Chain<
    Input<2, 5, 4>, Block<Conv<4, 3, Pad<1>, Reflect, NoBias>, BatchNorm>, PRelu, Keep<"early">,
    Add<Block<Conv<4, 3, Relu, Pad<1>, Circular>, BatchNormWith<Epsilon<0.01>, Momentum<0.5>>>,
        Conv<4, 1, Tanh>, Block<>>,
    Multiply<Block<>, Block<ReduceMean<1, 2>, Conv<4, 1, Sigmoid>>>,
    Combine<SavedGate, Residual<Conv<4, 1>>, ReduceMax<0>>, MaxPool<2>,
    Concat<ConvTranspose<2, Size{3, 2}, Tanh, Stride<2>, Groups<2>>,
           Block<Upsample<2>, Padding<Size{1, 0}, 0, Edge>, Slice<1, 3>>, Recall<"early">>,
    LayerNormWith<LastAxis, NoBias, Epsilon<0.1>>, Reshape<8, -1>, Conv<3, 2, Causal, Dilation<2>>,
    ConvTranspose<2, 3, Stride<2>, Pad<1>, OutputPad<1>, NoBias>, Slice<3, 9, 1>,
    LayerNormWith<NoWeight, Epsilon<0.01>>, Add<ReduceSum<0>, ReduceMin<0>>, Flatten, Normalize,
    Dense<2>>;

using NormedRegressor =
    Chain<Input<3>, Normalize, Add<Block<Dense<8, NoBias>, BatchNorm, Apply<Tanh>>, Dense<8>>,
          Dropout<0.2>, Dense<1>>;

}  // namespace kinglet::test
