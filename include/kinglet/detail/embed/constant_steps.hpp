#pragma once

#include <cstdint>
#include <kinglet/chain.hpp>
#include <kinglet/detail/embed/functions.hpp>
#include <kinglet/detail/graph/builder.hpp>
#include <kinglet/detail/sample/lower.hpp>
#include <kinglet/detail/stream_check.hpp>
#include <kinglet/layers/custom.hpp>
#include <type_traits>
#include <utility>

// Builds and lowers a network's graph at compile time.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// Of some layers and all those inside them.
struct Census {
  int layers = 0;
  bool has_custom = false;
};

template <class... Layers>
constexpr Census census_of(TypeList<Layers...> /*layers*/) {
  Census all{sizeof...(Layers)};
  for (const Census part :
       {Census{}, Census{0, std::is_same_v<decltype(Layers::spec), const CustomSpec>}...,
        embedded::census_of(InnerLayersOf<Layers>{})...}) {
    all = {all.layers + part.layers, all.has_custom || part.has_custom};
  }
  return all;
}

template <class Net>
inline constexpr bool is_refused = ShapesOf<Net>::end.result.refused;

template <class Net>
inline constexpr Census census =
    embedded::census_of(InnerLayersOf<std::conditional_t<is_refused<Net>, void, Net>>{});

// A network that is not gets one error, and an empty graph so that no others follow.
template <class Net>
inline constexpr bool is_embeddable = !is_refused<Net> && !census<Net>.has_custom;

// In a function of its own, since Clang disowns a class or a constant whose assertion fails.
template <class Net>
void report_custom_layer() {
  static_assert(!census<Net>.has_custom,
                "kinglet::embed cannot run a Custom layer; use kinglet::Predictor");
}

// What a call's steps take: one sample, a block of a stream, or any other number of samples.
inline constexpr int one_sample = 1;
inline constexpr int stream_block = 0;

// Memory that was allocated cannot outlive a constant expression, so the lists become arrays.
template <class L, int Capacity>
struct ConstantSteps {
  int needed = 0;  // the arrays are left empty if this is more than Capacity
  int count = 0;
  std::int64_t values_size = 0;
  std::int64_t state_size = 0;
  std::int64_t stored_count = 0;
  ValueId input = -1;
  sample::Step list[Capacity] = {};
  sample::Place sources[Capacity] = {};
  typename CompiledFunctions<L>::Function functions[Capacity] = {};
};

template <class L, class Net, int Samples, int Capacity>
constexpr ConstantSteps<L, Capacity> lower_network() {
  using Shapes = ShapesOf<Net>;
  GraphBuilder<CompiledFunctions<L>> builder(Shapes::input, static_cast<int>(Net::parameter_count));
  auto& graph = builder.graph;
  graph.output = graph.input;
  if constexpr (is_embeddable<Net>) {
    graph.operations.reserve(Capacity);
    Walk walk(Shapes::input, &builder);
    graph.output = detail::walk_chain(walk, typename Shapes::Entries{}).id;
  } else if (!std::is_constant_evaluated()) {
    report_custom_layer<Net>();
  }
  constexpr auto recognize = &CompiledFunctions<L>::recognize;
  sample::Steps steps;
  if constexpr (Samples == stream_block && is_embeddable<Net>) {
    sample::StreamSteps lowered =
        sample::lower_stream(graph, Shapes::input, Shapes::output, 0, {L::lanes}, recognize);
    steps = std::move(lowered.steps);
  } else if constexpr (Samples > one_sample) {
    // They go as the frames of a stream that has no past.
    sample::bypass_dropout(graph);
    const sample::Target target{.lanes = L::lanes, .streams = true, .frames = Samples};
    steps = sample::Lowering<typename CompiledFunctions<L>::Function>(
                graph, target, recognize, List<sample::Past>::filled(graph.operations.size(), {}))
                .finish();
  } else {
    steps = sample::lower(graph, {L::lanes}, recognize);
  }

  ConstantSteps<L, Capacity> result{
      static_cast<int>(sample::greater(steps.sources.size(), graph.functions.size())),
      steps.list.size(),
      steps.values_size,
      steps.state_size,
      builder.stored_count(),
      graph.input};
  if (result.needed > Capacity) return result;
  for (int i = 0; const sample::Step& step : steps.list) result.list[i++] = step;
  for (int i = 0; const sample::Place& source : steps.sources) result.sources[i++] = source;
  for (int i = 0; const auto& function : graph.functions) result.functions[i++] = function;
  return result;
}

template <class L, class Net, int Samples, int Capacity>
inline constexpr ConstantSteps<L, Capacity> steps_within =
    lower_network<L, Net, Samples, Capacity>();

// Only a network that has more steps than is usual for its layers is lowered a second time.
template <class L, class Net, int Samples, int Guess = 3 * census<Net>.layers + 8>
inline constexpr const auto& steps_of =
    steps_within<L, Net, Samples,
                 static_cast<int>(
                     sample::greater(Guess, steps_within<L, Net, Samples, Guess>.needed))>;

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
