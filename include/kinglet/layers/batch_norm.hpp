#pragma once

#include <kinglet/detail/fraction.hpp>
#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(batch_norm_argument, "BatchNormWith takes only Epsilon and Momentum");
KINGLET_REASON(batch_norm_epsilon, "the epsilon of a BatchNorm must be finite and not negative");
KINGLET_REASON(batch_norm_momentum, "the momentum of a BatchNorm must be from 0 to 1");

struct BatchNormSpec {
  static constexpr std::string_view kind = "BatchNorm";
  double epsilon = 1e-5;
  double momentum = 0.1;

  constexpr void fields(auto& field) {
    field("epsilon", epsilon, AsOption{"Epsilon", BatchNormSpec{}.epsilon});
    field("momentum", momentum, AsOption{"Momentum", BatchNormSpec{}.momentum});
  }
  [[nodiscard]] constexpr std::string_view type_name() const {
    return *this == BatchNormSpec{} ? kind : "BatchNormWith";
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (!is_finite_number(epsilon) || epsilon < 0) return batch_norm_epsilon;
    if (!is_finite_number(momentum) || momentum < 0 || momentum > 1) return batch_norm_momentum;
    return {input, 2LL * input[0]};
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    const int weights = graph.add_parameters("weight", {output[0]}, {1});
    graph.add_parameters("bias", {output[0]}, {0});
    const int running = graph.add_fixed("running_mean", {output[0]}, 0);
    graph.add_fixed("running_var", {output[0]}, 1);
    return graph.add(op::BatchNorm{planes_of(output), epsilon, momentum, weights, running}, {x},
                     output);
  }
  constexpr bool operator==(const BatchNormSpec&) const = default;
};

using BatchNormOptions = OptionSet<OptionKind::epsilon, OptionKind::momentum>;

}  // namespace detail

/// The share that each batch has in a BatchNorm's running statistics, in place of 0.1.
template <detail::Fraction Share>
struct Momentum : detail::Option<detail::OptionKind::momentum> {
  static constexpr void apply(auto& spec) { spec.momentum = Share.value(); }
};

/// Standardises each channel, the first axis, then gives it a weight and a bias. Training uses the
/// statistics of the whole batch, and everything else the running ones.
struct BatchNorm : detail::PlainLayer {
  static constexpr detail::BatchNormSpec spec{};
};

/// A BatchNorm with Epsilon, Momentum or both.
template <class... Options>
struct BatchNormWith {
  using Function = void;
  static constexpr auto arguments =
      detail::BatchNormOptions::check_options<Options...>(detail::batch_norm_argument);
  static constexpr auto spec = detail::BatchNormOptions::apply<Options...>(detail::BatchNormSpec{});
};

}  // namespace kinglet
