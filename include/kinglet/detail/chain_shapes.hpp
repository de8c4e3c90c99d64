#pragma once

#include <cstddef>
#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/detail/shape_rule.hpp>
#include <kinglet/layers/input.hpp>
#include <kinglet/layers/residual.hpp>
#include <kinglet/layers/softmax.hpp>
#include <type_traits>
#include <utility>

namespace kinglet::detail {

KINGLET_REASON(missing_input, "a Chain starts with Input<Dimensions...>");
KINGLET_REASON(second_input, "only the first entry of a Chain is an Input");
KINGLET_REASON(not_a_layer, "this is not a layer; an activation on its own goes in Apply<...>");

template <class Type>
inline constexpr bool is_residual = false;
template <class... Body>
inline constexpr bool is_residual<Residual<Body...>> = true;

template <class Type>
inline constexpr bool is_input = false;
template <int... Dimensions>
inline constexpr bool is_input<Input<Dimensions...>> = true;

// These only put the place of a fault into the compiler's message.
template <int Number>
struct LayerNumber;
template <int... Dimensions>
struct ItsInput;
template <int... Dimensions>
struct ItsLayersGive;

// A network up to some layer. Layer 0 is the Input, and a Residual comes before the layers in it.
struct Progress {
  Inferred result;
  int layer = 0;
  Shape input = {};  // of that layer
  bool gives_probabilities = false;
};

template <class Next>
constexpr Progress advance(const Progress& before, std::type_identity<Next> /*layer*/) {
  if (before.result.refused) return before;
  const auto after = [&](const Inferred& result) {
    return Progress{result, before.layer + 1, before.result.output,
                    std::is_base_of_v<Softmax, Next> ||
                        (std::is_base_of_v<PassingLayer, Next> && before.gives_probabilities)};
  };
  if constexpr (Layer<Next>) {
    return after(Next::arguments.refused ? Next::arguments
                                         : append_layer(before.result, Next::spec));
  } else {
    return after(is_input<Next> ? second_input : not_a_layer);
  }
}

template <class... Body>
constexpr Progress advance(const Progress& before,
                           std::type_identity<Residual<Body...>> /*layer*/) {
  if (before.result.refused) return before;
  const Shape input = before.result.output;
  Progress inside{before.result, before.layer + 1, input};
  ((inside = detail::advance(inside, std::type_identity<Body>{})), ...);
  if (inside.result.refused) return inside;
  const Inferred sum = ResidualSpec::close(input, inside.result);
  return {sum, sum.refused ? before.layer + 1 : inside.layer, input};
}

// Goes to the last layer, or to the first that is refused.
template <class First = void, class... Layers>
constexpr Progress walk() {
  if constexpr (is_input<First>) {
    Progress progress{check_input(First::shape)};
    ((progress = detail::advance(progress, std::type_identity<Layers>{})), ...);
    return progress;
  } else {
    return {missing_input};
  }
}

template <int Index, class First = void, class... Rest>
struct TypeAt : TypeAt<Index - 1, Rest...> {};
template <class First, class... Rest>
struct TypeAt<0, First, Rest...> : std::type_identity<First> {};
template <int Index, class... Body, class... Rest>
  requires(Index > 0)
struct TypeAt<Index, Residual<Body...>, Rest...> : TypeAt<Index - 1, Body..., Rest...> {};

template <class... Entries>
struct ChainShapes {
  static constexpr Progress end = walk<Entries...>();

  // A refused network is given harmless sizes, so that no further errors follow the first.
  static constexpr Shape input = end.result.refused ? Shape{1} : [] {
    using First = typename TypeAt<0, Entries..., void>::type;
    if constexpr (is_input<First>) {
      return First::shape;
    } else {
      return Shape{};
    }
  }();
  static constexpr Shape output = end.result.refused ? Shape{1} : end.result.output;
};

template <class... Entries, int... Axes, int... MisfitAxes>
constexpr void report_refusal(std::integer_sequence<int, Axes...> /*axes*/,
                              std::integer_sequence<int, MisfitAxes...> /*misfit_axes*/) {
  constexpr Progress end = ChainShapes<Entries...>::end;
  using Why = Refusal<end.result.reason>;
  using Culprit = typename TypeAt<end.layer, Entries..., void>::type;
  using Given = ItsInput<end.input[Axes]...>;
  if constexpr (is_residual<Culprit>) {
    Why::template report<Culprit, LayerNumber<end.layer>, Given,
                         ItsLayersGive<end.result.misfit[MisfitAxes]...>>();
  } else {
    Why::template report<Culprit, LayerNumber<end.layer>, Given>();
  }
}

// Always true: a fault is a static_assert, whose text reads better than an unmet constraint.
template <class... Entries>
constexpr bool check_chain() {
  constexpr Progress end = ChainShapes<Entries...>::end;
  if constexpr (end.result.refused) {
    if (!std::is_constant_evaluated()) {
      report_refusal<Entries...>(std::make_integer_sequence<int, end.input.rank>(),
                                 std::make_integer_sequence<int, end.result.misfit.rank>());
    }
  }
  return true;
}

}  // namespace kinglet::detail
