#pragma once

#include <cstddef>
#include <cstdint>
#include <kinglet/detail/embed/constant_steps.hpp>
#include <kinglet/detail/embed/step_kernels.hpp>
#include <type_traits>
#include <utility>
#include <variant>

// Expands a network's steps into calls of their kernels, with every size and place a constant.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// A stream's steps take a sample::Frames as a last argument, and a sample's take nothing.
template <class Net, class T, class... Block>
class Program {
  using L = XsimdLanes<T>;
  static constexpr bool streams = sizeof...(Block) > 0;
  static constexpr const auto& steps = steps_of<L, Net, streams>;
  using Indices = std::make_integer_sequence<int, steps.count>;

  template <int Index>
  struct Step {
    static constexpr sample::Step step = steps.list[Index];
    static constexpr auto call = std::get<step.call.index()>(step.call);
  };

  template <int Index>
  using KernelOf = std::conditional_t<streams, FrameKernel<L, Step<Index>>, Kernel<L, Step<Index>>>;

  template <int Source>
  KINGLET_FUNCTION const T* source(const T* stored, const T* x, const T* values) {
    constexpr sample::Place place = steps.sources[Source];
    if constexpr (place.area == sample::Area::input) return x;
    return (place.area == sample::Area::stored ? stored : values) + place.offset;
  }

  template <int Index, int... Source>
  static void run_step(const T* stored, const T* x, T* y, T* values,
                       std::integer_sequence<int, Source...> /*sources*/, Block... block) {
    using This = Step<Index>;
    constexpr sample::Place target = This::step.target;
    constexpr std::int64_t scratch = steps.values_size;
    const T* const from[] = {source<This::step.first_source + Source>(stored, x, values)...};
    T* const to = target.area == sample::Area::output ? y : values + target.offset;
    if constexpr (std::holds_alternative<sample::call::Map>(This::step.call)) {
      constexpr auto apply = steps.functions[This::call.function].apply;
      constexpr int count = This::call.count;
      apply(from, to, (count * ... * block.pitch));
    } else {
      KernelOf<Index>::run({stored, from[0], from[sizeof...(Source) - 1], to, values + scratch},
                           block...);
    }
  }

  // A list has no limit on its length, as a fold expression has.
  template <int... Index>
  KINGLET_FUNCTION void run_steps(const T* stored, const T* x, T* y, T* values,
                                  std::integer_sequence<int, Index...> /*steps*/, Block... block) {
    [[maybe_unused]] const bool in_order[] = {
        (run_step<Index>(stored, x, y, values,
                         std::make_integer_sequence<int, Step<Index>::step.source_count>(),
                         block...),
         true)...};
  }

  template <int... Index>
  static constexpr std::int64_t most_scratch(std::integer_sequence<int, Index...> /*steps*/) {
    std::int64_t most = 0;
    for (const std::int64_t one : {KernelOf<Index>::scratch...}) {
      most = sample::greater(most, one);
    }
    return most;
  }

 public:
  static constexpr auto stored_count = static_cast<std::size_t>(steps.stored_count);
  static constexpr std::int64_t size = steps.values_size +
                                       sample::buffer_size(most_scratch(Indices()), L::lanes) +
                                       sample::vectors_overread * L::lanes;
  static constexpr std::int64_t state_size = steps.state_size;
  static_assert(size + state_size <= largest_size && steps.stored_count <= largest_size,
                "the network's layers are too large for kinglet::embed");

  // Never inlined, so that none of its arithmetic moves out of the caller's KernelMode.
  [[gnu::noinline]] static void run(const T* stored, const T* x, T* y, T* values, Block... block) {
    run_steps(stored, x, y, values, Indices(), block...);
  }
};

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
