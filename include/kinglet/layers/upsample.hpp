#pragma once

#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/detail/sliding.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(upsample_factor, "the factor of an Upsample must be at least 1");

struct UpsampleSpec {
  static constexpr std::string_view kind = "Upsample";
  PerAxis factor = 1;

  constexpr void fields(auto& field) { field("factor", factor, AsArgument{}); }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (input.rank != 2 && input.rank != 3) return needs_planes;
    if (input.rank == 2 && factor.is_pair) return pair_on_line;
    if (factor.least() < 1) return upsample_factor;
    const Extent times = factor.on(input.rank, 1);
    if (capped_product({input.size(), times.height, times.width}) > largest_size) {
      return sample_too_large;
    }
    return move_of(input).output;
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape /*output*/) const {
    return graph.move(move_of(x.shape), x);
  }
  constexpr bool operator==(const UpsampleSpec&) const = default;

 private:
  [[nodiscard]] constexpr op::Move move_of(Shape input) const {
    const op::Move wider = op::Move::copy(input).repeated(input.rank - 1, factor.width);
    return input.rank == 3 ? wider.repeated(1, factor.height) : wider;
  }
};

}  // namespace detail

/// Repeats each position of [C][L] or [C][H][W] this many times along each axis.
template <detail::IntOrSize auto Factor>
struct Upsample : detail::PlainLayer {
  static constexpr detail::UpsampleSpec spec{detail::per_axis(Factor)};
};

}  // namespace kinglet
