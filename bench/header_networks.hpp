#pragma once

#include <array>
#include <kinglet/activations.hpp>
#include <kinglet/chain.hpp>
#include <kinglet/detail/layer_list.hpp>
#include <span>
#include <tuple>

// The networks that are timed as converted headers.
namespace kinglet::detail {

template <class Activation, int Inputs, int First, int Second, int Outputs>
using TwoHidden =
    Chain<Input<Inputs>, Dense<First, Activation>, Dense<Second, Activation>, Dense<Outputs>>;

using HeaderNetworks = std::tuple<TwoHidden<Tanh, 1, 8, 8, 1>, TwoHidden<Tanh, 2, 16, 16, 1>,
                                  TwoHidden<Relu, 4, 32, 16, 4>, TwoHidden<Tanh, 32, 64, 64, 4>>;
inline constexpr std::array header_names{"1-8-8-1", "2-16-16-1", "4-32-16-4", "32-64-64-4"};

struct HeaderCalls {
  using Call = void (*)(std::span<const float> x, std::span<float> y);

  std::span<const float> stored;
  Call one_by_one;
  Call all_at_once;
};

// One for each build of bench/headers/build.cpp.
using HeaderBuild = std::array<HeaderCalls, header_names.size()>;
extern const HeaderBuild headers_avx2, headers_avx512, headers_neon;

}  // namespace kinglet::detail
