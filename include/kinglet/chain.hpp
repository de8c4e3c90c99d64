#pragma once

#include <cstddef>
#include <kinglet/detail/chain_shapes.hpp>

namespace kinglet {

/// A network: an Input, then its layers in order. Naming one with a wrong shape does not compile.
/// It can stand in another as a Block, where its Input fits.
template <class... Entries>
  requires(detail::check_chain<Entries...>())
struct Chain : detail::NestedChain<Entries...> {
  /// Values in one sample of the input.
  static constexpr auto input_size =
      static_cast<std::size_t>(detail::ChainShapes<Entries...>::input.size());
  /// Values in one sample of the output.
  static constexpr auto output_size =
      static_cast<std::size_t>(detail::ChainShapes<Entries...>::output.size());
  /// Weights and biases in all layers.
  static constexpr auto parameter_count =
      static_cast<std::size_t>(detail::ChainShapes<Entries...>::end.result.parameters);
};

namespace detail {
template <class... Entries>
ChainShapes<Entries...> shapes_of(const Chain<Entries...>* network);

template <class Net>
inline constexpr bool ends_in_softmax =
    decltype(detail::shapes_of(static_cast<const Net*>(nullptr)))::ends_in_softmax;
}  // namespace detail

/// A Chain, or a type derived from one.
template <class Type>
concept Network = requires(const Type* network) { detail::shapes_of(network); };

}  // namespace kinglet
