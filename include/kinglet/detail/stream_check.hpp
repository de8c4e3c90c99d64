#pragma once

#include <kinglet/chain.hpp>
#include <kinglet/detail/graph/builder.hpp>
#include <kinglet/detail/sample/framing.hpp>
#include <type_traits>

// Checks at compile time that a network can run as a stream.
namespace kinglet::detail {

// The FunctionPolicy of a graph that is never run.
struct UnusedFunctions {
  using Function = int;

  template <class Functor, int Arity>
  static constexpr Function of() {
    return 0;
  }
  static constexpr bool is_identity(const Function& /*function*/) { return false; }
};

template <class Net>
using ShapesOf = decltype(detail::shapes_of(static_cast<const Net*>(nullptr)));

template <class Net>
inline constexpr Progress stream_verdict = [] {
  using Shapes = ShapesOf<Net>;
  if constexpr (Shapes::end.result.refused) {
    return Progress{already_reported};
  } else {
    GraphBuilder<UnusedFunctions> builder(Shapes::input, static_cast<int>(Net::parameter_count));
    Walk walk(Shapes::input, &builder);
    builder.graph.output = detail::walk_chain(walk, typename Shapes::Entries{}).id;
    return sample::Framing(builder.graph, Shapes::input, Shapes::output, walk.layers.size())
        .progress;
  }
}();

// In a function of its own, since Clang disowns a class whose assertion fails.
template <class Net>
constexpr void check_stream() {
  constexpr Progress end = stream_verdict<Net>;
  if constexpr (end.result.refused && !ShapesOf<Net>::end.result.refused) {
    if (!std::is_constant_evaluated()) {
      using Culprit = typename TypeAt<end.layer, typename ShapesOf<Net>::Entries>::type;
      Refusal<end.result.reason>::template report<Culprit, LayerNumber<end.layer>>();
    }
  }
}

}  // namespace kinglet::detail
