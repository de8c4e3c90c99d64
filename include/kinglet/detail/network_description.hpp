#pragma once

#include <kinglet/chain.hpp>
#include <kinglet/detail/expression.hpp>
#include <kinglet/detail/trace.hpp>
#include <kinglet/layers/apply.hpp>
#include <kinglet/layers/avg_pool.hpp>
#include <kinglet/layers/conv.hpp>
#include <kinglet/layers/custom.hpp>
#include <kinglet/layers/dense.hpp>
#include <kinglet/layers/dropout.hpp>
#include <kinglet/layers/flatten.hpp>
#include <kinglet/layers/layer_norm.hpp>
#include <kinglet/layers/max_pool.hpp>
#include <kinglet/layers/normalize.hpp>
#include <kinglet/layers/reshape.hpp>
#include <kinglet/layers/residual.hpp>
#include <kinglet/layers/softmax.hpp>
#include <optional>
#include <type_traits>
#include <variant>
#include <vector>

namespace kinglet::detail {

// The list of layers. Each has a shape rule in its header and a lowering in src/graph/.
using LayerSpec = std::variant<DenseSpec, ConvSpec, MaxPoolSpec, AvgPoolSpec, GlobalAvgPoolSpec,
                               FlattenSpec, ReshapeSpec, PermuteSpec, ApplySpec, DropoutSpec,
                               SoftmaxSpec, LayerNormSpec, NormalizeSpec, ResidualSpec, CustomSpec>;

struct LayerDescription {
  LayerSpec spec;
  std::optional<Expression> activation = {};  // applied to the layer's output
  std::vector<LayerDescription> body = {};    // the layers inside a Residual
};

// A network as run-time values, from a Chain or from anywhere else. It is not yet checked.
struct NetworkDescription {
  Shape input;
  std::vector<LayerDescription> layers;
};

template <class Type>
LayerDescription describe_layer(std::type_identity<Type> /*layer*/) {
  if constexpr (std::is_void_v<typename Type::Function>) {
    return {Type::spec};
  } else {
    return {Type::spec, trace_activation(typename Type::Function{})};
  }
}

template <class... Body>
LayerDescription describe_layer(std::type_identity<Residual<Body...>> /*layer*/) {
  return {ResidualSpec{}, {}, {detail::describe_layer(std::type_identity<Body>{})...}};
}

template <class First, class... Layers>
NetworkDescription describe_entries() {
  NetworkDescription description{First::shape, {}};
  (description.layers.push_back(detail::describe_layer(std::type_identity<Layers>{})), ...);
  return description;
}

template <class... Entries>
NetworkDescription describe_chain(const Chain<Entries...>* /*network*/) {
  if constexpr (ChainShapes<Entries...>::end.result.refused) {
    return {};  // the Chain has reported it
  } else {
    return describe_entries<Entries...>();
  }
}

template <Network Net>
NetworkDescription describe() {
  return describe_chain(static_cast<const Net*>(nullptr));
}

}  // namespace kinglet::detail
