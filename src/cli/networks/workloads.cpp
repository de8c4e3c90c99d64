#include "src/cli/networks/workloads.hpp"

#include <algorithm>
#include <kinglet/activations.hpp>

#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

using Opnorm = Chain<Input<1, 8, 8>, Conv<64, 3, Relu>, Conv<64, 3, Relu>, Conv<32, 3, Relu>,
                     Flatten, Dense<64, Relu>, Dense<16, Relu>, Dense<1>>;
using Lenet = Chain<Input<1, 28, 28>, Conv<6, 5, Relu>, MaxPool<2>, Conv<16, 5, Relu>, MaxPool<2>,
                    Flatten, Dense<120, Relu>, Dense<84, Relu>, Dense<10>>;
using Cnn64 = Chain<Input<3, 64, 64>, Conv<16, 3, Relu>, MaxPool<2>, Conv<32, 3, Relu>, MaxPool<2>,
                    Conv<32, 3, Relu>, MaxPool<2>, Flatten, Dense<10>>;
using Mlp784 = Chain<Input<784>, Dense<128, Relu>, Dense<10>>;
using Wide = Chain<Input<784>, Dense<1024, Relu>, Dense<256, Relu>, Dense<10>>;
using Matexp = Chain<Input<4>, Dense<32, Tanh>, Dense<16, Tanh>, Dense<4>>;
using Tiny = Chain<Input<24>, Dense<8, Tanh>, Dense<2>>;

struct Swish {
  auto operator()(auto x) const { return x * sigmoid(1.702 * x); }
};

using ImageSampler =
    Chain<Input<7, 6, 2>, Permute<2, 0, 1>, Normalize, Conv<4, 3, Relu, Pad<1>, Groups<2>>,
          MaxPool<2, CeilMode>, Residual<Conv<4, 1, Swish, NoBias>>, Apply<Relu6>,
          AvgPool<2, Stride<1>, Pad<1>, ExcludePad>, Flatten, Dense<9, Tanh>, Dropout<0.25>,
          Dense<3>, LogSoftmax>;
using SignalSampler =
    Chain<Input<26>, Reshape<2, 13>, Conv<3, 3, LeakyRelu<0.2>, Stride<2>, Dilation<2>>, LayerNorm,
          Apply<Sigmoid>, Apply<Gelu>, Softmax, GlobalAvgPool, Dense<2>>;

struct Gate {
  auto operator()(auto x, auto gate, auto shift) const { return x * sigmoid(gate) - shift; }
};

// Each BatchNorm has planes, so that a batch of one sample is enough for it.
using ImageBranches = Chain<
    Input<2, 5, 4>, Keep<"input">, Conv<4, 3, Pad<1>, Reflect, NoBias>, BatchNorm, Apply<Relu>,
    Add<Block<Conv<4, 3, Pad<1>, Circular>, BatchNormWith<Epsilon<0.1>, Momentum<0.3>>>, Block<>>,
    PRelu, Multiply<Block<>, Block<ReduceMean<1, 2>, Conv<4, 1, Sigmoid>>>, Keep<"gated">,
    Block<Conv<2, 1>, BatchNorm>,  // which nothing reads
    Concat<Block<Recall<"gated">, Slice<1, 3>>, Recall<"input">>,
    ConvTranspose<3, 3, Tanh, Stride<2>, Pad<1>, OutputPad<1>>, ReduceMax<1>, Flatten, Dense<3>>;
using SignalBranches =
    Chain<Input<2, 6>, Conv<4, 2, Causal, Dilation<2>>,
          Combine<Gate, Slice<0, 2>, Slice<2, 4>, ReduceMin<0>>, Upsample<2>, Padding<1, 2, Edge>,
          ConvTranspose<4, 2, Groups<2>, Dilation<2>, NoBias>, Slice<1, 14, 1>,
          LayerNormWith<LastAxis, NoBias>, Add<Block<>, ReduceSum<0>, ConstantTensor<1, 13>>,
          LayerNormWith<NoWeight>, Flatten, Dense<2>>;

using RecurrentSampler =
    Chain<Input<2, 5>, Lstm<3, InitialState>, Apply<Tanh>, Gru<2, Bidirectional, LastStep>>;

ElementwiseLossPlan squared_error() {
  return {trace_loss(
      [](auto prediction, auto target) { return (prediction - target) * (prediction - target); })};
}

std::vector<Workload> make_workloads() {
  const ElementwiseLossPlan squared = squared_error();
  return {{"opnorm", describe<Opnorm>(), squared, 10'000},
          {"lenet", describe<Lenet>(), CrossEntropyPlan{}, 128},
          {"cnn64", describe<Cnn64>(), CrossEntropyPlan{}, 64},
          {"mlp784", describe<Mlp784>(), CrossEntropyPlan{}, 128},
          {"wide", describe<Wide>(), CrossEntropyPlan{}, 128},
          {"matexp", describe<Matexp>(), squared, 10'000},
          {"tiny", describe<Tiny>(), squared, 200}};
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all = make_workloads();
  return all;
}

const std::vector<Workload>& layer_samplers() {
  static const std::vector<Workload> all{
      {"image layers", describe<ImageSampler>(), CrossEntropyPlan{}, 37},
      {"signal layers", describe<SignalSampler>(), squared_error(), 37},
      {"image branches", describe<ImageBranches>(), CrossEntropyPlan{}, 37},
      {"signal branches", describe<SignalBranches>(), squared_error(), 37},
      {"recurrent", describe<RecurrentSampler>(), squared_error(), 37}};
  return all;
}

const Workload& workload(std::string_view name) {
  for (const std::vector<Workload>* list : {&workloads(), &benchmark_networks()}) {
    const auto found = std::ranges::find(*list, name, &Workload::name);
    if (found != list->end()) return *found;
  }
  fail("there is no workload named {}", name);
}

}  // namespace kinglet::detail
