#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

struct NormalizeSpec : NoFields {
  static constexpr std::string_view kind = "Normalize";

  [[nodiscard]] static constexpr Inferred infer(Shape input) { return input; }
  static constexpr Tensor build(auto& graph, Tensor x, Shape output) {
    const int first = graph.add_fixed("mean", {output[0]}, 0);
    graph.add_fixed("scale", {output[0]}, 1);
    graph.add_fixed("shift", {output[0]}, 0);
    return graph.add(op::ScaleChannels{planes_of(output), first}, {x}, output);
  }
  constexpr bool operator==(const NormalizeSpec&) const = default;
};

}  // namespace detail

/// A fixed scale and shift for each channel, which `set_normalization` sets and training leaves
/// alone. Until then it changes nothing.
struct Normalize : detail::PlainLayer {
  static constexpr detail::NormalizeSpec spec{};
};

}  // namespace kinglet
