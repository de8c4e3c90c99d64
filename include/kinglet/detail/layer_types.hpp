#pragma once

#include <kinglet/detail/graph/walk.hpp>
#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/layers/block.hpp>
#include <kinglet/layers/input.hpp>
#include <type_traits>

// Takes a Walk through layers that are types.
namespace kinglet::detail {

KINGLET_REASON(second_input, "only the first entry of a Chain is an Input");
KINGLET_REASON(not_a_layer, "this is not a layer; an activation on its own goes in Apply<...>");
KINGLET_REASON(nested_input, "a Chain inside another must have its input as its own Input");

template <class Type>
inline constexpr bool is_input = false;
template <int... Dimensions>
inline constexpr bool is_input<Input<Dimensions...>> = true;

template <class Type>
struct InnerOf : std::type_identity<TypeList<>> {};
template <class Type>
  requires requires { typename Type::InnerLayers; }
struct InnerOf<Type> : std::type_identity<typename Type::InnerLayers> {};

// The layers directly inside a container, and none for any other type.
template <class Type>
using InnerLayersOf = typename InnerOf<Type>::type;

// How many values the layer's functor takes: Combine's takes one for each branch.
template <class Type>
inline constexpr int arity_of = InnerLayersOf<Type>::size > 0 ? InnerLayersOf<Type>::size : 1;

template <class Type, class Builder>
constexpr Tensor walk_layer(Walk<Builder>& walk, Tensor input);

// A list of pointers has no limit on its length, as a fold expression has.
template <class... Layers, class Builder>
constexpr void walk_layers(Walk<Builder>& walk, OpenLayer& container, TypeList<Layers...> /*all*/) {
  using Step = Tensor (*)(Walk<Builder>&, Tensor);
  for (const Step step : std::initializer_list<Step>{&walk_layer<Layers, Builder>...}) {
    container.take(step(walk, container.next_input()));
  }
}

template <class Type, class Builder>
constexpr Tensor walk_layer(Walk<Builder>& walk, Tensor input) {
  if constexpr (Layer<Type>) {
    Inferred arguments = Type::arguments;
    if constexpr (requires { Type::nested_input; }) {
      if (!arguments.refused && input.shape != Type::nested_input) arguments = nested_input;
    }
    OpenLayer layer = walk.open(Type::spec, input, arguments);
    detail::walk_layers(walk, layer, InnerLayersOf<Type>{});
    int function = -1;
    if constexpr (!std::is_void_v<Builder> && !std::is_void_v<typename Type::Function>) {
      function = walk.builder->template add_function<typename Type::Function, arity_of<Type>>();
    }
    return walk.close(Type::spec, layer, function);
  } else {
    const Inferred why = is_input<Type> ? second_input : not_a_layer;
    return walk.close(BlockSpec{}, walk.open(BlockSpec{}, input, why), -1);
  }
}

// The same for all of a Chain's layers. Returns the network's output.
template <class First, class... Layers, class Builder>
constexpr Tensor walk_chain(Walk<Builder>& walk, TypeList<First, Layers...> /*entries*/) {
  const Tensor input{0, First::shape};
  OpenLayer chain{.input = input, .results = {input}};
  detail::walk_layers(walk, chain, TypeList<Layers...>{});
  return chain.next_input();
}

}  // namespace kinglet::detail
