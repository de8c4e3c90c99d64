#pragma once

// What the base of a layer's spec says of it.

#include <kinglet/detail/network_description.hpp>
#include <type_traits>
#include <variant>

namespace kinglet::detail {

template <class Base>
bool derives_from(const LayerSpec& spec) {
  return std::visit([]<class Spec>(const Spec&) { return std::is_base_of_v<Base, Spec>; }, spec);
}

inline bool is_container(const LayerSpec& spec) { return derives_from<ContainerSpec>(spec); }
inline bool has_branches(const LayerSpec& spec) { return derives_from<BranchesSpec>(spec); }

// Its functor is no activation, but has an argument for each branch.
inline bool joins_by_functor(const LayerSpec& spec) { return derives_from<CombineSpec>(spec); }

// A branch that is anything else stands for a Block of that one layer.
inline bool is_plain_block(const LayerDescription& layer) {
  return derives_from<BlockSpec>(layer.spec) && !layer.activation;
}

}  // namespace kinglet::detail
