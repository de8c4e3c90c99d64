#pragma once

#include <kinglet/detail/fraction.hpp>
#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(layer_norm_argument,
               "LayerNormWith takes only Epsilon, LastAxis, NoWeight and NoBias");
KINGLET_REASON(layer_norm_epsilon, "the epsilon of a LayerNorm must be finite and not negative");

struct LayerNormSpec {
  static constexpr std::string_view kind = "LayerNorm";
  double epsilon = 1e-5;
  bool is_of_last_axis = false;
  bool has_weight = true;
  bool has_bias = true;

  constexpr void fields(auto& field) {
    if (type_name() == "LayerNormWithEpsilon") {
      field("epsilon", epsilon, AsArgument{});
    } else {
      field("epsilon", epsilon, AsOption{"Epsilon", LayerNormSpec{}.epsilon});
    }
    field("last_axis", is_of_last_axis, AsOption{"LastAxis", false, true});
    field("weight", has_weight, AsOption{"NoWeight", true, true});
    field("bias", has_bias, AsOption{"NoBias", true, true});
  }
  [[nodiscard]] constexpr std::string_view type_name() const {
    if (*this == LayerNormSpec{}) return kind;
    return *this == LayerNormSpec{epsilon} ? "LayerNormWithEpsilon" : "LayerNormWith";
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (!is_finite_number(epsilon) || epsilon < 0) return layer_norm_epsilon;
    return {input, ((has_weight ? 1 : 0) + (has_bias ? 1 : 0)) * row_of(input).size()};
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    const Shape row = row_of(output);
    op::LayerNorm norm{static_cast<int>(output.size() / row.size()), static_cast<int>(row.size()),
                       epsilon};
    if (has_weight) norm.weights = graph.add_parameters("weight", row, {1});
    if (has_bias) norm.biases = graph.add_parameters("bias", row, {0});
    return graph.add(norm, {x}, output);
  }
  constexpr bool operator==(const LayerNormSpec&) const = default;

 private:
  [[nodiscard]] constexpr Shape row_of(Shape input) const {
    return is_of_last_axis ? Shape{input[input.rank - 1]} : input;
  }
};

using LayerNormOptions = OptionSet<OptionKind::epsilon, OptionKind::last_axis,
                                   OptionKind::no_weight, OptionKind::no_bias>;

}  // namespace detail

/// Makes a LayerNorm standardise over the last axis alone.
struct LastAxis : detail::Option<detail::OptionKind::last_axis> {
  static constexpr void apply(auto& spec) { spec.is_of_last_axis = true; }
};

/// Leaves out the weight of a LayerNorm.
struct NoWeight : detail::Option<detail::OptionKind::no_weight> {
  static constexpr void apply(auto& spec) { spec.has_weight = false; }
};

/// Standardises each sample over all its values, then gives each value a weight and a bias.
struct LayerNorm : detail::PlainLayer {
  static constexpr detail::LayerNormSpec spec{};
};

/// A LayerNorm that adds `Epsilon` to the variance, in place of 1e-5.
template <detail::Fraction Epsilon>
struct LayerNormWithEpsilon : detail::PlainLayer {
  static constexpr detail::LayerNormSpec spec{Epsilon.value()};
};

/// A LayerNorm with any of Epsilon, LastAxis, NoWeight and NoBias.
template <class... Options>
struct LayerNormWith {
  using Function = void;
  static constexpr auto arguments =
      detail::LayerNormOptions::check_options<Options...>(detail::layer_norm_argument);
  static constexpr auto spec = detail::LayerNormOptions::apply<Options...>(detail::LayerNormSpec{});
};

}  // namespace kinglet
