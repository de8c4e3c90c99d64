#pragma once

#include <cstdint>
#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/detail/sliding.hpp>
#include <kinglet/layers/dense.hpp>
#include <kinglet/layers/padding.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(conv_argument,
               "Conv takes only an activation, Stride, Pad, Dilation, Groups and NoBias, Causal "
               "in place of Pad, and Reflect, Edge or Circular");
KINGLET_REASON(conv_without_outputs, "Conv needs at least one output channel");
KINGLET_REASON(groups_do_not_divide,
               "Groups must divide both the output channels and the channels of its input");
KINGLET_REASON(causal_on_image, "Causal needs [channels][length], which its input is not");

// Of the weights of a convolution on input of this rank.
constexpr Shape filter_shape(const op::Linear& linear, int rank) {
  Shape shape{linear.output.channels, linear.input.channels / linear.groups};
  if (rank == 3) shape.append(linear.window.kernel.height);
  shape.append(linear.window.kernel.width);
  return shape;
}

struct ConvSpec {
  static constexpr std::string_view kind = "Conv";
  static constexpr bool takes_functor = true;
  int channels = 1;
  Sliding sliding = {};
  int groups = 1;
  bool has_bias = true;
  Fill fill = Fill::zeros;
  bool is_causal = false;  // which is no field: it only chooses the padding

  constexpr void fields(auto& field) {
    field("channels", channels, AsArgument{});
    sliding.fields(field, 1);
    field("groups", groups, AsOption{"Groups", 1});
    field("bias", has_bias, AsOption{"NoBias", true});
    field("fill", fill, AsOption{"", Fill::zeros, true});
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (channels < 1) return conv_without_outputs;
    if (is_causal && input.rank != 2) return causal_on_image;
    Inferred result = sliding.infer(input, false);
    if (result.refused) return result;
    if (const Inferred padded = padding().infer(input); padded.refused) return padded;
    if (groups < 1 || channels % groups != 0 || input[0] % groups != 0) return groups_do_not_divide;
    const Extent kernel = sliding.window(input.rank).kernel;
    result.output.dimensions[0] = channels;
    result.parameters = capped_product({channels, input[0] / groups, kernel.height, kernel.width}) +
                        (has_bias ? channels : 0);
    return result;
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    const Shape padded = padding().infer(x.shape).output;
    const op::Linear linear{image_of(padded), image_of(output), sliding.window(output.rank), groups,
                            has_bias};
    return graph.add(with_parameters(graph, linear, filter_shape(linear, output.rank)),
                     {padding().build(graph, x, padded)}, output);
  }
  constexpr bool operator==(const ConvSpec&) const = default;

  [[nodiscard]] constexpr PaddingSpec padding() const {
    return {sliding.pad_before, sliding.pad_after, fill};
  }
  // Once all options are known.
  [[nodiscard]] constexpr ConvSpec with_causal_padding() const {
    ConvSpec spec = *this;
    const std::int64_t past = (sliding.kernel.width - 1LL) * sliding.dilation.width;
    if (is_causal) spec.sliding.pad_before = per_axis(past);
    return spec;
  }
};

using ConvOptions =
    OptionSet<OptionKind::stride, OptionKind::pad, OptionKind::dilation, OptionKind::groups,
              OptionKind::no_bias, OptionKind::fill, OptionKind::causal>;

}  // namespace detail

/// Pads a 1-D Conv at the start only, so that no output depends on a later input.
struct Causal : detail::Option<detail::OptionKind::causal> {
  static constexpr void apply(detail::ConvSpec& spec) { spec.is_causal = true; }
};

/// A convolution, 1-D on [C][L] and 2-D on [C][H][W]. `Arguments` are an activation, Stride, Pad or
/// Causal, Dilation, Groups, NoBias, and Reflect, Edge or Circular, all optional.
template <int Channels, detail::IntOrSize auto Kernel, class... Arguments>
struct Conv {
  using Function = typename detail::FirstNonOption<Arguments...>::type;
  static constexpr detail::Inferred arguments =
      (detail::OptionAmong<Arguments, detail::OptionKind::causal> || ...) &&
              (detail::OptionAmong<Arguments, detail::OptionKind::pad> || ...)
          ? detail::Inferred(detail::conv_argument)
          : detail::ConvOptions::check<Arguments...>(detail::conv_argument);
  static constexpr auto spec =
      detail::ConvOptions::apply<Arguments...>(
          detail::ConvSpec{.channels = Channels, .sliding = {.kernel = detail::per_axis(Kernel)}})
          .with_causal_padding();
};

}  // namespace kinglet
