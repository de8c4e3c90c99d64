#pragma once

#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/detail/sliding.hpp>
#include <kinglet/layers/max_pool.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(avg_pool_argument, "AvgPool takes only Stride, Pad, CeilMode and ExcludePad");
KINGLET_REASON(global_pool_on_flat,
               "GlobalAvgPool needs channels and positions, but its input is flat");

struct AvgPoolSpec {
  static constexpr std::string_view kind = "AvgPool";
  Sliding sliding = {};
  bool ceil_mode = false;
  bool counts_padding = true;

  constexpr void fields(auto& field) {
    sliding.fields(field, sliding.kernel);
    field("ceil_mode", ceil_mode, AsOption{"CeilMode", false});
    field("counts_padding", counts_padding, AsOption{"ExcludePad", true});
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (sliding.dilation.height != 1 || sliding.dilation.width != 1) return avg_pool_argument;
    return MaxPoolSpec{sliding, ceil_mode}.infer(input);
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    Pooling pooling = sliding.pooling(x.shape, output);
    pooling.counts_padding = counts_padding;
    return graph.add(op::WindowSum{pooling}, {x}, output);
  }
  constexpr bool operator==(const AvgPoolSpec&) const = default;
};

struct GlobalAvgPoolSpec : NoFields {
  static constexpr std::string_view kind = "GlobalAvgPool";

  [[nodiscard]] static constexpr Inferred infer(Shape input) {
    if (input.rank == 1) return global_pool_on_flat;
    return Shape{input[0]};
  }
  static constexpr Tensor build(auto& graph, Tensor x, Shape output) {
    const Image input{x.shape[0], {1, planes_of(x.shape).positions}};
    return graph.add(op::WindowSum{{input, image_of(output), {input.plane, {}, {}}}}, {x}, output);
  }
  constexpr bool operator==(const GlobalAvgPoolSpec&) const = default;
};

using AvgPoolOptions =
    OptionSet<OptionKind::stride, OptionKind::pad, OptionKind::ceil_mode, OptionKind::exclude_pad>;

}  // namespace detail

/// The mean of each window. `Options` are Stride (`Kernel` unless given), Pad, CeilMode and
/// ExcludePad.
template <detail::IntOrSize auto Kernel, class... Options>
struct AvgPool {
  using Function = void;
  static constexpr auto arguments =
      detail::AvgPoolOptions::check_options<Options...>(detail::avg_pool_argument);
  static constexpr auto spec = detail::AvgPoolOptions::apply<Options...>(detail::AvgPoolSpec{
      .sliding = {.kernel = detail::per_axis(Kernel), .stride = detail::per_axis(Kernel)}});
};

/// The mean of each channel, as flat output.
struct GlobalAvgPool : detail::PlainLayer {
  static constexpr detail::GlobalAvgPoolSpec spec{};
};

}  // namespace kinglet
