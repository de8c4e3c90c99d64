#pragma once

#include <cstdint>
#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/detail/sliding.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(conv_argument,
               "Conv takes only an activation, Stride, Pad, Dilation, Groups and NoBias");
KINGLET_REASON(conv_without_outputs, "Conv needs at least one output channel");
KINGLET_REASON(groups_do_not_divide,
               "Groups must divide both the output channels and the channels of its input");

struct ConvSpec {
  int channels = 1;
  Sliding sliding = {};
  int groups = 1;
  bool has_bias = true;

  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (channels < 1) return conv_without_outputs;
    Inferred result = sliding.infer(input, false);
    if (result.refused) return result;
    if (groups < 1 || channels % groups != 0 || input[0] % groups != 0) return groups_do_not_divide;
    const Extent kernel = sliding.window(input.rank).kernel;
    result.output.dimensions[0] = channels;
    result.parameters = capped_product({channels, input[0] / groups, kernel.height, kernel.width}) +
                        (has_bias ? channels : 0);
    return result;
  }
  constexpr bool operator==(const ConvSpec&) const = default;
};

using ConvOptions = OptionSet<OptionKind::stride, OptionKind::pad, OptionKind::dilation,
                              OptionKind::groups, OptionKind::no_bias>;

}  // namespace detail

/// A convolution, 1-D on [C][L] and 2-D on [C][H][W]. `Arguments` are an activation, Stride, Pad,
/// Dilation, Groups and NoBias, all optional.
template <int Channels, detail::IntOrSize auto Kernel, class... Arguments>
struct Conv {
  using Function = typename detail::FirstNonOption<Arguments...>::type;
  static constexpr auto arguments = detail::ConvOptions::check<Arguments...>(detail::conv_argument);
  static constexpr auto spec = detail::ConvOptions::apply<Arguments...>(
      detail::ConvSpec{.channels = Channels, .sliding = {.kernel = detail::per_axis(Kernel)}});
};

}  // namespace kinglet
