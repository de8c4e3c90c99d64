#pragma once

#include <concepts>
#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(no_branches, "this layer needs at least one branch");
KINGLET_REASON(branches_do_not_broadcast,
               "the result of a branch does not fit the earlier results; they must have one rank, "
               "and on each axis one length or 1");
KINGLET_REASON(combine_functor,
               "Combine first takes a functor with one argument for each of its branches");

// Branches whose results are combined element by element.
struct BroadcastSpec : BranchesSpec {
  static constexpr Inferred join(Shape /*input*/, const List<Tensor>& results) {
    if (results.empty()) return no_branches;
    Shape output = results[0].shape;
    for (const Tensor& result : results) {
      const Inferred misfit{branches_do_not_broadcast, result.shape, output};
      if (result.shape.rank != output.rank) return misfit;
      for (int axis = 0; axis < output.rank; ++axis) {
        if (output[axis] == 1) output.dimensions[axis] = result.shape[axis];
        if (result.shape[axis] != 1 && result.shape[axis] != output[axis]) return misfit;
      }
    }
    return output;
  }

  // From the first result to the last.
  static constexpr Tensor fold(auto& graph, const Joint& joint, auto combine) {
    Tensor all = graph.broadcast(joint.results[0], joint.output);
    for (int index = 1; index < joint.results.size(); ++index) {
      all = combine(all, graph.broadcast(joint.results[index], joint.output));
    }
    return all;
  }
};

struct AddSpec : BroadcastSpec {
  static constexpr std::string_view kind = "Add";

  static constexpr Tensor build(auto& graph, const Joint& joint) {
    return fold(graph, joint,
                [&](Tensor a, Tensor b) { return graph.add(op::Sum{}, {a, b}, joint.output); });
  }
};

struct MultiplySpec : BroadcastSpec {
  static constexpr std::string_view kind = "Multiply";

  struct Product {
    auto operator()(auto a, auto b) const { return a * b; }
  };
  static constexpr Tensor build(auto& graph, const Joint& joint) {
    return fold(graph, joint, [&](Tensor a, Tensor b) { return graph.map(Product{}, a, b); });
  }
};

struct CombineSpec : BroadcastSpec {
  static constexpr std::string_view kind = "Combine";
  static constexpr bool takes_functor = true;

  static constexpr Tensor build(auto& graph, const Joint& joint) {
    List<Tensor> operands;
    for (const Tensor& result : joint.results) {
      operands.push_back(graph.broadcast(result, joint.output));
    }
    return graph.map(std::exchange(joint.function, -1), operands);
  }
};

template <class Branch>
using TracedFor = Traced;

template <class Functor, class... Branches>
concept Combines =
    std::default_initializable<Functor> && Traceable<Functor, TracedFor<Branches>...>;

}  // namespace detail

/// Gives its input to each branch, a layer or a Block, and adds their results. Those have one rank,
/// and an axis of length 1 is broadcast.
template <class... Branches>
struct Add : detail::PlainLayer {
  using InnerLayers = detail::TypeList<Branches...>;
  static constexpr detail::AddSpec spec{};
};

/// The same with a product.
template <class... Branches>
struct Multiply : detail::PlainLayer {
  using InnerLayers = detail::TypeList<Branches...>;
  static constexpr detail::MultiplySpec spec{};
};

/// The same through a functor that has one argument for each branch.
template <class Functor, class... Branches>
struct Combine {
  using Function = Functor;
  using InnerLayers = detail::TypeList<Branches...>;
  static constexpr detail::Inferred arguments = detail::Combines<Functor, Branches...>
                                                    ? detail::Inferred(detail::Shape{})
                                                    : detail::Inferred(detail::combine_functor);
  static constexpr detail::CombineSpec spec{};
};

}  // namespace kinglet
