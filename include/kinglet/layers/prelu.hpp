#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

struct PReluSpec : NoFields {
  static constexpr std::string_view kind = "PRelu";

  struct Leak {
    auto operator()(auto x, auto slope) const { return select(x > 0, x, slope * x); }
  };
  static constexpr Inferred infer(Shape input) { return {input, input[0]}; }
  static constexpr Tensor build(auto& graph, Tensor x, Shape output) {
    return graph.map(Leak{}, x, graph.channel_parameters("weight", output, {0.25}));
  }
};

}  // namespace detail

/// A LeakyRelu with a trained slope for each channel, the first axis. Slopes start at 0.25.
struct PRelu : detail::PlainLayer {
  static constexpr detail::PReluSpec spec{};
};

}  // namespace kinglet
