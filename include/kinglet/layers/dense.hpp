#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(dense_argument, "Dense takes only an activation and NoBias");
KINGLET_REASON(dense_without_outputs, "Dense needs at least one output");
KINGLET_REASON(dense_not_flat, "its input is not flat, as Dense needs; put Flatten before it");

struct DenseSpec {
  int outputs = 1;
  bool has_bias = true;

  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (outputs < 1) return dense_without_outputs;
    if (input.rank != 1) return dense_not_flat;
    return {Shape{outputs}, capped_product({outputs, input[0]}) + (has_bias ? outputs : 0)};
  }
  constexpr bool operator==(const DenseSpec&) const = default;
};

using DenseOptions = OptionSet<OptionKind::no_bias>;

}  // namespace detail

/// A fully connected layer on flat input. `Arguments` are an activation and NoBias, both optional.
template <int Outputs, class... Arguments>
struct Dense {
  using Function = typename detail::FirstNonOption<Arguments...>::type;
  static constexpr auto arguments =
      detail::DenseOptions::check<Arguments...>(detail::dense_argument);
  static constexpr auto spec =
      detail::DenseOptions::apply<Arguments...>(detail::DenseSpec{.outputs = Outputs});
};

}  // namespace kinglet
