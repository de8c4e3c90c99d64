#pragma once

#include <cstddef>
#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/detail/shape_rule.hpp>
#include <kinglet/layers/input.hpp>
#include <utility>

namespace kinglet::detail {

KINGLET_REASON(missing_input, "a Chain starts with Input<Dimensions...>");
KINGLET_REASON(second_input, "only the first entry of a Chain is an Input");
KINGLET_REASON(not_a_layer, "this is not a layer; an activation on its own goes in Apply<...>");

template <class Type>
inline constexpr bool is_input = false;
template <int... Dimensions>
inline constexpr bool is_input<Input<Dimensions...>> = true;

// These two only put the place of a fault into the compiler's message.
template <int Number>
struct LayerNumber;
template <int... Dimensions>
struct ItsInput;

// A network up to some layer. Layer 0 is the Input.
struct Progress {
  Inferred result;
  int layer = 0;
  Shape input = {};  // of that layer
};

template <class Next>
constexpr Progress advance(const Progress& before) {
  if (before.result.refused) return before;
  const auto after = [&](const Inferred& result) {
    return Progress{result, before.layer + 1, before.result.output};
  };
  if constexpr (Layer<Next>) {
    return after(Next::arguments.refused ? Next::arguments
                                         : append_layer(before.result, Next::spec));
  } else {
    return after(is_input<Next> ? second_input : not_a_layer);
  }
}

// Goes to the last layer, or to the first that is refused.
template <class First = void, class... Layers>
constexpr Progress walk() {
  if constexpr (is_input<First>) {
    Progress progress{check_input(First::shape)};
    ((progress = advance<Layers>(progress)), ...);
    return progress;
  } else {
    return {missing_input};
  }
}

template <int Index, class First = void, class... Rest>
struct TypeAt : TypeAt<Index - 1, Rest...> {};
template <class First, class... Rest>
struct TypeAt<0, First, Rest...> : std::type_identity<First> {};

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

template <class... Entries, int... Axes>
constexpr void report_refusal(std::integer_sequence<int, Axes...> /*axes*/) {
  constexpr Progress end = ChainShapes<Entries...>::end;
  Refusal<end.result.reason>::template report<typename TypeAt<end.layer, Entries..., void>::type,
                                              LayerNumber<end.layer>,
                                              ItsInput<end.input[Axes]...>>();
}

// Always true: a fault is a static_assert, whose text reads better than an unmet constraint.
template <class... Entries>
constexpr bool check_chain() {
  constexpr Progress end = ChainShapes<Entries...>::end;
  if constexpr (end.result.refused) {
    if (!std::is_constant_evaluated()) {
      report_refusal<Entries...>(std::make_integer_sequence<int, end.input.rank>());
    }
  }
  return true;
}

}  // namespace kinglet::detail
