#pragma once

#include <cstdint>
#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/detail/sliding.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(max_pool_argument,
               "MaxPool takes only Stride, Pad, Dilation, CeilMode and ExcludePad");
KINGLET_REASON(pool_pad_too_large, "the Pad of a pool must be at most half its kernel size");
KINGLET_REASON(pool_misses_input,
               "a window would hold only padding and miss its input; use less Dilation or Pad");

struct MaxPoolSpec {
  static constexpr std::string_view kind = "MaxPool";
  Sliding sliding = {};
  bool ceil_mode = false;

  constexpr void fields(auto& field) {
    sliding.fields(field, sliding.kernel);
    field("ceil_mode", ceil_mode, AsOption{"CeilMode", false});
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    const Inferred result = sliding.infer(input, ceil_mode);
    if (result.refused) return result;
    for (const Slide& axis : {sliding.vertical(input), sliding.horizontal(input)}) {
      if (axis.before > axis.kernel / 2 || axis.after > axis.kernel / 2) return pool_pad_too_large;
      if (steps_over_input(axis)) return pool_misses_input;
    }
    return result;
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    return graph.add(op::WindowMax{sliding.pooling(x.shape, output)}, {x}, output);
  }
  constexpr bool operator==(const MaxPoolSpec&) const = default;

 private:
  // Only a window that starts in the padding can, and only with taps far enough apart.
  [[nodiscard]] constexpr bool steps_over_input(const Slide& axis) const {
    if (axis.dilation <= axis.length) return false;
    const std::int64_t positions = axis.positions(ceil_mode);
    for (std::int64_t i = 0; i < positions && i * axis.stride < axis.before; ++i) {
      const std::int64_t overhang = (axis.before - i * axis.stride) % axis.dilation;
      if (overhang != 0 && axis.dilation - overhang >= axis.length) return true;
    }
    return false;
  }
};

using MaxPoolOptions = OptionSet<OptionKind::stride, OptionKind::pad, OptionKind::dilation,
                                 OptionKind::ceil_mode, OptionKind::exclude_pad>;

}  // namespace detail

/// The largest value in each window. `Options` are Stride (`Kernel` unless given), Pad, Dilation
/// and CeilMode.
template <detail::IntOrSize auto Kernel, class... Options>
struct MaxPool {
  using Function = void;
  static constexpr auto arguments =
      detail::MaxPoolOptions::check_options<Options...>(detail::max_pool_argument);
  static constexpr auto spec = detail::MaxPoolOptions::apply<Options...>(detail::MaxPoolSpec{
      .sliding = {.kernel = detail::per_axis(Kernel), .stride = detail::per_axis(Kernel)}});
};

}  // namespace kinglet
