#pragma once

#include <cstdint>
#include <kinglet/layers/conv.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(conv_transpose_argument,
               "ConvTranspose takes only an activation, Stride, Pad, OutputPad, Dilation, Groups "
               "and NoBias");
KINGLET_REASON(output_pad_too_large,
               "OutputPad must be at least 0, and less than either Stride or Dilation");
KINGLET_REASON(pad_leaves_nothing,
               "the Pad of a ConvTranspose is cut from its output, and leaves nothing of that");

struct ConvTransposeSpec {
  static constexpr std::string_view kind = "ConvTranspose";
  static constexpr bool takes_functor = true;
  int channels = 1;
  Sliding sliding = {};
  PerAxis output_pad = 0;
  int groups = 1;
  bool has_bias = true;

  constexpr void fields(auto& field) {
    field("channels", channels, AsArgument{});
    sliding.fields(field, 1);
    field("output_pad", output_pad, AsOption{"OutputPad", PerAxis(0)});
    field("groups", groups, AsOption{"Groups", 1});
    field("bias", has_bias, AsOption{"NoBias", true});
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (channels < 1) return conv_without_outputs;
    if (const Inferred settings = sliding.check(input); settings.refused) return settings;
    if (input.rank == 2 && output_pad.is_pair) return pair_on_line;
    if (groups < 1 || channels % groups != 0 || input[0] % groups != 0) return groups_do_not_divide;
    const Extent extra = output_pad.on(input.rank, 0);
    Shape output{channels};
    std::int64_t size = channels;
    for (int axis = 4 - input.rank; axis < 3; ++axis) {
      const Slide slide = axis == 1 ? sliding.vertical(input) : sliding.horizontal(input);
      const int more = axis == 1 ? extra.height : extra.width;
      if (more < 0 || (more >= slide.stride && more >= slide.dilation)) return output_pad_too_large;
      size = capped_product({size, covered(slide) + more});
      if (size > largest_size) return sample_too_large;
      const std::int64_t length = covered(slide) + more - slide.before - slide.after;
      if (length < 1) return pad_leaves_nothing;
      output.append(static_cast<int>(length));
    }
    const Extent kernel = sliding.window(input.rank).kernel;
    return {output, capped_product({input[0], channels / groups, kernel.height, kernel.width}) +
                        (has_bias ? channels : 0)};
  }
  // The input gradient of the Conv that goes the other way, whose weights have the same layout.
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    const Extent plane{static_cast<int>(covered(sliding.vertical(x.shape))),
                       static_cast<int>(covered(sliding.horizontal(x.shape)))};
    op::Linear conv{
        {channels, plane}, image_of(x.shape), sliding.window(output.rank), groups, false};
    conv = with_parameters(graph, conv, filter_shape(conv, output.rank));
    const Extent cut = sliding.pad_before.on(output.rank, 0);
    const Tensor y =
        graph.move(op::Move::pad(conv.input, {-cut.height, -cut.width}, image_of(output).plane),
                   graph.add(op::LinearTranspose{conv}, {x}, {conv.input.size()}));
    if (!has_bias) return y;
    const Tensor bias = graph.channel_parameters("bias", output, {.fan_in = conv.fan_in()});
    return graph.add(op::Sum{}, {y, bias}, output);
  }
  constexpr bool operator==(const ConvTransposeSpec&) const = default;

 private:
  static constexpr std::int64_t covered(const Slide& slide) {
    return (slide.length - 1) * slide.stride + slide.reach();
  }
};

using ConvTransposeOptions =
    OptionSet<OptionKind::stride, OptionKind::pad, OptionKind::output_pad, OptionKind::dilation,
              OptionKind::groups, OptionKind::no_bias>;

}  // namespace detail

/// Further positions at the end of each axis of a ConvTranspose's output.
template <detail::IntOrSize auto Count>
struct OutputPad : detail::Option<detail::OptionKind::output_pad> {
  static constexpr void apply(auto& spec) { spec.output_pad = detail::per_axis(Count); }
};

/// A transposed convolution, 1-D on [C][L] and 2-D on [C][H][W]. `Arguments` are an activation,
/// Stride, Pad, OutputPad, Dilation, Groups and NoBias, all optional.
template <int Channels, detail::IntOrSize auto Kernel, class... Arguments>
struct ConvTranspose {
  using Function = typename detail::FirstNonOption<Arguments...>::type;
  static constexpr auto arguments =
      detail::ConvTransposeOptions::check<Arguments...>(detail::conv_transpose_argument);
  static constexpr auto spec =
      detail::ConvTransposeOptions::apply<Arguments...>(detail::ConvTransposeSpec{
          .channels = Channels, .sliding = {.kernel = detail::per_axis(Kernel)}});
};

}  // namespace kinglet
