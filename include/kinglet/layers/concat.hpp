#pragma once

#include <kinglet/layers/combine.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(branches_do_not_join,
               "the result of a branch does not fit the earlier results; in a Concat they may "
               "differ in their first axis only");

struct ConcatSpec : BranchesSpec {
  static constexpr std::string_view kind = "Concat";

  static constexpr Inferred join(Shape /*input*/, const List<Tensor>& results) {
    if (results.empty()) return no_branches;
    Shape output = results[0].shape;
    for (int index = 1; index < results.size(); ++index) {
      Shape rest = results[index].shape;
      const int length = std::exchange(rest.dimensions[0], output[0]);
      if (rest != output) return {branches_do_not_join, results[index].shape, output};
      if (length > largest_size - output[0]) return sample_too_large;
      output.dimensions[0] += length;
    }
    return output;
  }
  static constexpr Tensor build(auto& graph, const Joint& joint) {
    return graph.add(op::Concat{}, joint.results, joint.output);
  }
};

}  // namespace detail

/// Gives its input to each branch, a layer or a Block, and joins their results along the first
/// axis.
template <class... Branches>
struct Concat : detail::PlainLayer {
  using InnerLayers = detail::TypeList<Branches...>;
  static constexpr detail::ConcatSpec spec{};
};

}  // namespace kinglet
