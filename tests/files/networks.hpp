#pragma once

// The networks of the version1_*.safetensors files. Neither they nor those files ever change.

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

}  // namespace kinglet::test
