#pragma once

#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/detail/sliding.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(padding_argument, "Padding takes only Reflect, Edge or Circular");
KINGLET_REASON(reflects_too_far, "with Reflect, the padding must be narrower than its input");
KINGLET_REASON(wraps_too_far, "with Circular, the padding must be no wider than its input");

struct PaddingSpec {
  static constexpr std::string_view kind = "Padding";
  PerAxis before = 0;
  PerAxis after = 0;
  Fill fill = Fill::zeros;

  constexpr void fields(auto& field) {
    field("before", before, AsArgument{});
    field("after", after, AsArgument{});
    field("fill", fill, AsOption{"", Fill::zeros});
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    const Sliding sliding{.pad_before = before, .pad_after = after};
    const Inferred result = sliding.infer(input, false);
    if (result.refused) return result;
    for (const Slide& axis : {sliding.vertical(input), sliding.horizontal(input)}) {
      const std::int64_t width = axis.before > axis.after ? axis.before : axis.after;
      if (fill == Fill::reflect && width >= axis.length) return reflects_too_far;
      if (fill == Fill::circular && width > axis.length) return wraps_too_far;
    }
    return result;
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    const Extent corner = before.on(output.rank, 0);
    return graph.move(op::Move::pad(image_of(x.shape), corner, image_of(output).plane, fill), x);
  }
  constexpr bool operator==(const PaddingSpec&) const = default;
};

template <Fill Kind>
struct FillOption : Option<OptionKind::fill> {
  static constexpr void apply(auto& spec) { spec.fill = Kind; }
};

using PaddingOptions = OptionSet<OptionKind::fill>;

}  // namespace detail

/// Pads a Conv or a Padding with the mirror image of its input, without repeating the edge.
struct Reflect : detail::FillOption<detail::Fill::reflect> {};
/// Pads with the value at the edge.
struct Edge : detail::FillOption<detail::Fill::edge> {};
/// Pads with the values from the other end.
struct Circular : detail::FillOption<detail::Fill::circular> {};

/// Pads each plane of [C][L] or [C][H][W] as Pad does: with zeros, or as Reflect, Edge or Circular
/// says.
template <detail::IntOrSize auto Before, detail::IntOrSize auto After = Before, class... Options>
struct Padding {
  using Function = void;
  static constexpr auto arguments =
      detail::PaddingOptions::check_options<Options...>(detail::padding_argument);
  static constexpr auto spec = detail::PaddingOptions::apply<Options...>(
      detail::PaddingSpec{detail::per_axis(Before), detail::per_axis(After)});
};

}  // namespace kinglet
