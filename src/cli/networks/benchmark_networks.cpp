#include <kinglet/activations.hpp>

#include "src/cli/networks/workloads.hpp"

namespace kinglet::detail {
namespace {

template <int Channels, int Kernel, int Step = 1>
using ConvNorm = Block<Conv<Channels, Kernel, Stride<Step>, Pad<Kernel / 2>, NoBias>, BatchNorm>;
template <int Channels, int Step, class Shortcut>
using Stage =
    Block<Add<Block<ConvNorm<Channels, 3, Step>, Apply<Relu>, ConvNorm<Channels, 3>>, Shortcut>,
          Apply<Relu>>;
using Resnet8 = Chain<Input<3, 32, 32>, ConvNorm<16, 3>, Apply<Relu>, Stage<16, 1, Block<>>,
                      Stage<32, 2, ConvNorm<32, 1, 2>>, Stage<64, 2, ConvNorm<64, 1, 2>>,
                      GlobalAvgPool, Dense<10>>;

using Photo =
    Chain<Input<3, 224, 224>, Conv<16, 3, Relu, Pad<1>>, MaxPool<2>, Conv<32, 3, Relu, Pad<1>>,
          MaxPool<2>, Conv<32, 3, Relu, Pad<1>>, GlobalAvgPool, Dense<10>>;
using Sound = Chain<Input<1, 48000>, Conv<16, 9, Relu>, MaxPool<4>, Conv<32, 9, Relu>, MaxPool<4>,
                    GlobalAvgPool, Dense<10>>;

using Separable = Block<Conv<64, 3, Relu, Pad<1>, Groups<64>>, Conv<64, 1, Relu>>;
using Keywords =
    Chain<Input<1, 49, 10>, Conv<64, Size{10, 4}, Relu, Stride<2>, Pad<Size{4, 1}, Size{5, 1}>>,
          Separable, Separable, Separable, Separable, GlobalAvgPool, Dense<12>>;

using Amp = Chain<Input<1, 512>, Lstm<40>, Conv<1, 1>>;
using Tagger = Chain<Input<6, 128>, Gru<32>, Conv<1, 1>>;

using Policy = Chain<Input<16>, Dense<64, Relu>, Dense<64, Relu>, Dense<4>>;

}  // namespace

const std::vector<Workload>& benchmark_networks() {
  static const LossPlan squared = workloads().front().loss;
  static const std::vector<Workload> all{{"resnet8", describe<Resnet8>(), CrossEntropyPlan{}, 64},
                                         {"photo", describe<Photo>(), CrossEntropyPlan{}, 1},
                                         {"sound", describe<Sound>(), CrossEntropyPlan{}, 1},
                                         {"keywords", describe<Keywords>(), CrossEntropyPlan{}, 64},
                                         {"amp", describe<Amp>(), squared, 64},
                                         {"tagger", describe<Tagger>(), squared, 64},
                                         {"policy", describe<Policy>(), CrossEntropyPlan{}, 1}};
  return all;
}

}  // namespace kinglet::detail
