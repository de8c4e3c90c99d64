#pragma once

#include <kinglet/detail/layer_types.hpp>
#include <kinglet/layers/softmax.hpp>
#include <type_traits>
#include <utility>

// Checks a Chain, and says at which layer it is refused and why.
namespace kinglet::detail {

KINGLET_REASON(missing_input, "a Chain starts with Input<Dimensions...>");

// A Chain that is wrong in itself has given its own error.
inline constexpr Reason already_reported{""};
template <>
struct Refusal<&already_reported> {
  template <class... Where>
  static constexpr void report() {}
};

// These only put the place of a fault into the compiler's message.
template <int Number>
struct LayerNumber;
template <int... Dimensions>
struct ItsInput;
template <int... Dimensions>
struct ItsLayersGive;
template <int... Dimensions>
struct ItsBranchGives;
template <int... Dimensions>
struct TheBranchesBeforeGive;

// Entry `Index` of a list, counting each container before the layers in it.
template <int Index, class Entries, class Inner = TypeList<>>
struct TypeAt : std::type_identity<void> {};
template <int Index, class... Rest, class Next, class... Inner>
struct TypeAt<Index, TypeList<Rest...>, TypeList<Next, Inner...>>
    : TypeAt<Index, TypeList<Next, Inner..., Rest...>> {};
template <int Index, class First, class... Rest>
struct TypeAt<Index, TypeList<First, Rest...>, TypeList<>>
    : std::conditional_t<Index == 0, std::type_identity<First>,
                         TypeAt<Index - 1, TypeList<Rest...>, InnerLayersOf<First>>> {};

// Whether these layers end in a Softmax, which only passing layers follow.
template <class... Layers>
constexpr bool gives_probabilities(TypeList<Layers...> /*layers*/, bool before) {
  [[maybe_unused]] const auto after = [&]<class Type>(std::type_identity<Type> /*layer*/) {
    if constexpr (std::is_base_of_v<BlockLayer, Type>) {
      before = detail::gives_probabilities(InnerLayersOf<Type>{}, before);
    } else {
      before =
          std::is_base_of_v<Softmax, Type> || (std::is_base_of_v<PassingLayer, Type> && before);
    }
    return before;
  };
  static_cast<void>(std::initializer_list<bool>{after(std::type_identity<Layers>{})...});
  return before;
}

// Outside of the template, where GCC 16 crashes on these braces.
inline constexpr Progress without_input{missing_input};

// A refused network is given harmless sizes, so that no further errors follow the first.
template <class... Entries>
struct ChainShapes {
  static constexpr Progress end = without_input;
  static constexpr Shape input{1};
  static constexpr Shape output{1};
  static constexpr bool ends_in_softmax = false;
};

template <int... Dimensions, class... Layers>
struct ChainShapes<Input<Dimensions...>, Layers...> {
  using Entries = TypeList<Input<Dimensions...>, Layers...>;

  static constexpr Progress end = [] {
    Walk walk(Shape{Dimensions...});
    detail::walk_chain(walk, Entries{});
    return walk.progress;
  }();
  static constexpr Shape input = end.result.refused ? Shape{1} : Shape{Dimensions...};
  static constexpr Shape output = end.result.refused ? Shape{1} : end.result.output;
  static constexpr bool ends_in_softmax =
      !end.result.refused && detail::gives_probabilities(TypeList<Layers...>{}, false);
};

// What lets a Chain stand as a Block.
template <class... Entries>
struct NestedChain {};
template <int... Dimensions, class... Layers>
struct NestedChain<Input<Dimensions...>, Layers...> : Block<Layers...> {
  static constexpr Shape nested_input{Dimensions...};
  static constexpr Inferred arguments =
      ChainShapes<Input<Dimensions...>, Layers...>::end.result.refused ? Inferred(already_reported)
                                                                       : Inferred(Shape{});
};

template <class... Entries, int... Axes, int... MisfitAxes, int... OtherAxes>
constexpr void report_refusal(std::integer_sequence<int, Axes...> /*axes*/,
                              std::integer_sequence<int, MisfitAxes...> /*misfit_axes*/,
                              std::integer_sequence<int, OtherAxes...> /*other_axes*/) {
  constexpr Progress end = ChainShapes<Entries...>::end;
  using Why = Refusal<end.result.reason>;
  using Culprit = typename TypeAt<end.layer, TypeList<Entries...>>::type;
  using Number = LayerNumber<end.layer>;
  using Given = ItsInput<end.input[Axes]...>;
  if constexpr (sizeof...(OtherAxes) > 0) {
    Why::template report<Culprit, Number, Given, ItsBranchGives<end.result.misfit[MisfitAxes]...>,
                         TheBranchesBeforeGive<end.result.output[OtherAxes]...>>();
  } else if constexpr (InnerLayersOf<Culprit>::size > 0 && sizeof...(MisfitAxes) > 0) {
    Why::template report<Culprit, Number, Given, ItsLayersGive<end.result.misfit[MisfitAxes]...>>();
  } else {
    Why::template report<Culprit, Number, Given>();
  }
}

// Always true: a fault is a static_assert, whose text reads better than an unmet constraint.
template <class... Entries>
constexpr bool check_chain() {
  constexpr Progress end = ChainShapes<Entries...>::end;
  if constexpr (end.result.refused) {
    if (!std::is_constant_evaluated()) {
      report_refusal<Entries...>(std::make_integer_sequence<int, end.input.rank>(),
                                 std::make_integer_sequence<int, end.result.misfit.rank>(),
                                 std::make_integer_sequence<int, end.result.output.rank>());
    }
  }
  return true;
}

}  // namespace kinglet::detail
