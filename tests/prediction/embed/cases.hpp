#pragma once

// The networks that kinglet::embed is tested on, and what each build of them offers.

#include <array>
#include <cstddef>
#include <kinglet/activations.hpp>
#include <kinglet/detail/network_description.hpp>
#include <span>

#include "tests/support/known_results.hpp"

namespace kinglet::test {

struct EveryOperator {
  auto operator()(auto x) const {
    auto y = +x;
    y += 1;
    y *= 0.5;
    y -= x / 3;
    y /= 2;
    ++y;
    const auto is_outside = (x < -1 || x >= 1) && !(x == 2) && x != -2 && true;
    return select(is_outside, min(y, 1.25), max(-y, x)) + (x > 0) * pow(x, 3) + 2 * (x <= 0.5) +
           pow(abs(x) + 1, -2.0);
  }
};

// NOLINTBEGIN(readability-identifier-naming): the functions' own names
#define KINGLET_FUNCTOR(name, expression)                \
  struct name##_functor {                                \
    auto operator()(auto x) const { return expression; } \
  }
KINGLET_FUNCTOR(sqrt, sqrt(x));
KINGLET_FUNCTOR(reciprocal, 1 / x);
KINGLET_FUNCTOR(expm1, expm1(x));
KINGLET_FUNCTOR(log, log(x));
KINGLET_FUNCTOR(log1p, log1p(x));
KINGLET_FUNCTOR(erf, erf(x));
KINGLET_FUNCTOR(cos, cos(x));
#undef KINGLET_FUNCTOR
// NOLINTEND(readability-identifier-naming)

inline constexpr int function_inputs = 401;
template <class Functor>
using Function = Chain<Input<function_inputs>, Apply<Functor>>;

using Functions = List<Function<Relu>, Function<Tanh>, Function<Sigmoid>, Function<Exp>,
                       Function<Sin>, Function<Pow<2.5>>, Function<sqrt_functor>,
                       Function<reciprocal_functor>, Function<expm1_functor>, Function<log_functor>,
                       Function<log1p_functor>, Function<erf_functor>, Function<cos_functor>>;

// Rows of each height, with inputs below, at and between multiples of a vector.
using Flat = Chain<Input<3>, Normalize, Dense<37, Relu>, Dense<3, NoBias>, Apply<EveryOperator>,
                   Dense<64, Tanh>, Residual<LayerNorm, Dropout<0.5>>, Dense<1>>;
using Images =
    Chain<Input<9, 35, 2>, Permute<2, 0, 1>, Normalize, Conv<6, 3, Relu>, MaxPool<2, CeilMode>,
          Residual<Conv<6, 3, Groups<6>, Pad<1>, NoBias>, Residual<Apply<LeakyRelu<0.2>>>>,
          AvgPool<3, Stride<1>, Pad<1>, ExcludePad>, MaxPool<2>, Flatten, Dense<11>, LogSoftmax>;
using Signals = Chain<Input<82>, Reshape<2, -1>, Conv<5, 3, Stride<3>, Dilation<2>, Pad<2, 0>>,
                      Softmax, GlobalAvgPool>;

struct Gate {
  auto operator()(auto x, auto gate, auto shift) const { return x * sigmoid(gate) - shift; }
};
using ImageBranches =
    Chain<Input<2, 5, 4>, Keep<"input">, Conv<4, 3, Pad<1>, Reflect, NoBias>, BatchNorm,
          Apply<Relu>, Add<Conv<4, 3, Pad<1>, Circular>, Block<>>, PRelu,
          Multiply<Block<>, ReduceMean<1, 2>>,
          Concat<Slice<1, 3>, Block<Dropout<0.5>, Recall<"input">>>,
          ConvTranspose<3, 3, Stride<2>, Pad<1>, OutputPad<1>>, ReduceMax<1>, Flatten, BatchNorm>;
using SignalBranches =
    Chain<Input<4, 2>, ConvTranspose<4, 3, Groups<2>, NoBias>, Conv<4, 2, Causal>,
          Combine<Gate, Slice<0, 2>, Slice<2, 4>, ReduceMin<0>>, Upsample<2>, Padding<1, 2, Edge>,
          LayerNormWith<LastAxis, NoBias>, Add<Block<>, ReduceSum<0>>>;
// Each layer takes more steps than kinglet::embed first makes room for.
using ManySteps = Chain<Input<2, 3>, PRelu, PRelu, PRelu, PRelu, PRelu, PRelu, PRelu>;
using Recurrent = Chain<Input<2, 19>, Lstm<17, Bidirectional, InitialState>, Gru<3, LastStep>>;
using Networks = List<Flat, Images, Signals, ImageBranches, SignalBranches, ManySteps, Recurrent>;

// With constant weights. Widths fall below, at and between powers of two, on each side of a Dense.
using Widths = Chain<Input<7>, Dense<1>, Dense<5, Tanh>, Dense<16, Relu>, Dense<2, NoBias>,
                     Dense<150, Tanh>, Dense<37>, Dense<64, Relu>, Dense<3>>;
// It takes half of AVX-512's width. A spare lane would make its reciprocal infinite.
using Narrow = Chain<Input<6>, Normalize, Dense<3, reciprocal_functor, NoBias>, Apply<Tanh>,
                     Dense<8, Elu>, Dense<2>>;
using FlatBranches =
    Chain<Input<19>, Keep<"input">, Dense<4>, BatchNorm, PRelu, Residual<Dense<4, Relu>>,
          Concat<Softmax, Block<Recall<"input">, Slice<2, 17>>>, LayerNorm, Dense<9>>;
// Few positions, so that channels go across the lanes.
using FewPositions =
    Chain<Input<2, 4, 4>, Conv<34, 3, Relu, Groups<2>>, Conv<34, 3, Pad<1>, Groups<34>, NoBias>,
          Reshape<34, 4>, Gru<5, InitialState, LastStep>>;
using ConstantNetworks = List<Widths, Narrow, FlatBranches, FewPositions>;

using Streamed =
    Chain<Input<2, 150>, Conv<6, 3, Causal, Dilation<40>>, BatchNorm, PRelu,
          Residual<Gru<6, InitialState>, Conv<6, 1>>, Permute<1, 0>, LayerNormWith<LastAxis>,
          Permute<1, 0>,
          Concat<Slice<1, 3>, Block<ReduceMax<0>, Padding<2, 0, Edge>, Slice<0, 150, 1>>>>;

template <class T>
using Embedded = bool (*)(const T* stored, const T* x, T* y);

struct WithConstants {
  std::span<const float> stored;
  bool (*run)(std::span<const float> x, std::span<float> y);
};

// One compilation of embed/build.cpp.
struct EmbedBuild {
  int float_lanes;
  bool has_fast_math;
  std::array<Embedded<float>, Functions::size> functions;
  std::array<Embedded<double>, Functions::size> double_functions;
  std::array<Embedded<float>, Networks::size> networks;
  Embedded<double> double_flat;
  Embedded<double> double_branches;
  std::array<Embedded<float>, KnownNetworks::size> known_networks;
  std::array<WithConstants, ConstantNetworks::size> constant_networks;
  // From a new State, in calls of so many frames.
  bool (*stream)(const float* stored, std::span<const float> x, std::span<float> y,
                 std::size_t frames);
};

extern const EmbedBuild plain_build;
extern const EmbedBuild fast_math_build;
extern const EmbedBuild standard_build;
#if defined(__x86_64__)
extern const EmbedBuild avx2_build;
extern const EmbedBuild avx512_build;
#endif

}  // namespace kinglet::test
