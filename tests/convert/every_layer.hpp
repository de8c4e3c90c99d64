#pragma once

#include <kinglet/activations.hpp>
#include <kinglet/layers/input.hpp>
#include <string>
#include <vector>

#include "tests/convert/models.hpp"
#include "tests/files/networks.hpp"

namespace kinglet::test {

struct EveryOperator {
  auto operator()(auto x) const {
    const auto odd = select((x < 0.5 && !(x == 0)) || x >= 2, -sin(x), cos(x) - erf(x));
    const auto slow = log(1 + abs(x)) + log1p(sqrt(x * x)) + pow(exp(x), 0.25) + expm1(min(x, 1));
    return tanh(odd / max(slow, 1e0)) * sigmoid(x) + (x > 0) - exp(decltype(x)(-1)) +
           floor(clamp(x, -0.5, 1.5));
  }
};

// Every layer and every option that comes back from ONNX.
using Everything =
    Chain<Input<9, 8, 2>, Permute<2, 0, 1>, Normalize,
          Conv<4, Size{3, 2}, LeakyRelu<0.3>, Stride<Size{1, 2}>, Pad<1, Size{2, 1}>>,
          Conv<4, 2, Elu, Dilation<2>, Groups<2>, NoBias>, MaxPool<3, Stride<2>, Pad<1>, CeilMode>,
          Residual<Conv<4, 1, EveryOperator>, Residual<AvgPool<3, Stride<1>, Pad<1>, ExcludePad>>>,
          AvgPool<2, Stride<1>, Pad<1>>, LayerNormWithEpsilon<1e-3>, Reshape<8, -1>, LogSoftmax,
          MaxPool<2, Dilation<2>>, Conv<6, 2, Tanh>, GlobalAvgPool, Dropout<0.25>, LayerNorm,
          Apply<Relu6>, Reshape<3, 2>, Permute<1, 0>, Flatten, Dense<5, Gelu, NoBias>, Dense<4>,
          Softmax>;

struct SkipsAnArgument {
  auto operator()(auto /*first*/, auto second, auto third) const {
    return second - exp(decltype(third)(-1)) * third;
  }
};

// All the others.
using Branching =
    Chain<Input<2, 5, 4>, EveryBranch, Keep<"\">; #error\n?\?/ {name} \xc3\xa9">, Dense<1>,
          Add<Block<>, ConstantTensor<2>>,
          Combine<SkipsAnArgument, Dense<2>, Block<>, Recall<"\">; #error\n?\?/ {name} \xc3\xa9">>>;

inline std::vector<std::string> hostile_classes() {
  return {"\"}; static_assert(false); //", "line\n#error here\n\\", std::string("a\0007", 3),
          "*/ ?\?/ {name} \x1b[0m \xc3\xa9"};
}

inline detail::StoredModel everything_model() {
  detail::StoredModel model = with_weights(detail::describe<Everything>());
  model.classes = hostile_classes();
  return model;
}

}  // namespace kinglet::test
