#pragma once

#include <kinglet/detail/fraction.hpp>
#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(dropout_probability, "the probability of a Dropout must be from 0 to 1");

struct DropoutSpec {
  static constexpr std::string_view kind = "Dropout";
  double probability = 0.5;

  constexpr void fields(auto& field) { field("probability", probability, AsArgument{}); }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (!is_finite_number(probability) || probability < 0 || probability > 1) {
      return dropout_probability;
    }
    return input;
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    if (probability == 0) return x;
    const Tensor dropped = graph.add(op::RandomMask{probability, graph.layer}, {}, output);
    const double kept = probability < 1 ? 1 / (1 - probability) : 0;
    return graph.add(op::ScaleByBits{0, kept, true}, {x, dropped}, output);
  }
  constexpr bool operator==(const DropoutSpec&) const = default;
};

}  // namespace detail

/// In training, zeroes each value with this probability p and scales the others by 1 / (1 - p).
template <detail::Fraction Probability = 0.5>
struct Dropout : detail::PassingLayer {
  static constexpr detail::DropoutSpec spec{Probability.value()};
};

}  // namespace kinglet
