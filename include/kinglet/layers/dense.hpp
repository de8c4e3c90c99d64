#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(dense_argument, "Dense takes only an activation and NoBias");
KINGLET_REASON(dense_without_outputs, "Dense needs at least one output");
KINGLET_REASON(dense_not_flat, "its input is not flat, as Dense needs; put Flatten before it");

// Gives `linear` new weights of this shape, and its biases if it has any.
constexpr op::Linear with_parameters(auto& graph, op::Linear linear, Shape weights) {
  const Start start{.fan_in = linear.fan_in()};
  linear.parameters = graph.add_parameters("weight", weights, start);
  if (linear.has_bias) graph.add_parameters("bias", {linear.output.channels}, start);
  return linear;
}

struct DenseSpec {
  static constexpr std::string_view kind = "Dense";
  static constexpr bool takes_functor = true;
  int outputs = 1;
  bool has_bias = true;

  constexpr void fields(auto& field) {
    field("outputs", outputs, AsArgument{});
    field("bias", has_bias, AsOption{"NoBias", true});
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (outputs < 1) return dense_without_outputs;
    if (input.rank != 1) return dense_not_flat;
    return {Shape{outputs}, capped_product({outputs, input[0]}) + (has_bias ? outputs : 0)};
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    const op::Linear linear{image_of(x.shape), image_of(output), {}, 1, has_bias};
    return graph.add(with_parameters(graph, linear, {outputs, x.shape[0]}), {x}, output);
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
