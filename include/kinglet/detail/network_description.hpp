#pragma once

#include <kinglet/chain.hpp>
#include <kinglet/detail/expression.hpp>
#include <kinglet/detail/layer_list.hpp>
#include <kinglet/detail/trace.hpp>
#include <optional>
#include <type_traits>
#include <vector>

namespace kinglet::detail {

struct LayerDescription {
  LayerSpec spec;
  std::optional<Expression> activation = {};  // applied to its output; or Combine's functor
  std::vector<LayerDescription> body = {};    // the layers, or the branches, of a container
};

// A network as run-time values, from a Chain or from anywhere else. It is not yet checked.
struct NetworkDescription {
  Shape input;
  std::vector<LayerDescription> layers;
};

template <class Type>
LayerDescription describe_layer();

template <class... Layers>
std::vector<LayerDescription> describe_layers(TypeList<Layers...> /*layers*/) {
  return {detail::describe_layer<Layers>()...};
}

template <class Type>
LayerDescription describe_layer() {
  LayerDescription layer{Type::spec, {}, detail::describe_layers(InnerLayersOf<Type>{})};
  if constexpr (!std::is_void_v<typename Type::Function>) {
    layer.activation = trace_functor<arity_of<Type>>(typename Type::Function{});
  }
  return layer;
}

template <class... Entries>
NetworkDescription describe_chain(const Chain<Entries...>* /*network*/) {
  if constexpr (ChainShapes<Entries...>::end.result.refused) {
    return {};  // the Chain has reported it
  } else {
    return {ChainShapes<Entries...>::input, describe_layers(InnerLayersOf<Chain<Entries...>>{})};
  }
}

template <Network Net>
NetworkDescription describe() {
  return describe_chain(static_cast<const Net*>(nullptr));
}

}  // namespace kinglet::detail
