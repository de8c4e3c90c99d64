#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <kinglet/detail/embed/constant_steps.hpp>
#include <kinglet/detail/embed/packed_kernels.hpp>
#include <kinglet/detail/embed/step_kernels.hpp>
#include <kinglet/detail/embed/strategy.hpp>
#include <type_traits>
#include <utility>
#include <variant>

// Expands a network's steps into calls of their kernels, with every size and place a constant.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// Kernels read spare lanes that nothing has written. That does no harm, so the compiler is only
// told that they hold something.
template <class T, std::int64_t Size>
struct StackMemory {
#if KINGLET_GNU
  alignas(64) T values[Size];
  KINGLET_ALWAYS_INLINE StackMemory() { asm("" : "=m"(values)); }
#else
  T values[Size] = {};
#endif
};

// `Known` has the stored values, if they are constants, and `stored` is then not read. The steps of
// a stream take a sample::Frames as a last argument, those of several samples a Panel, and those of
// one nothing.
template <class L, class Net, int Samples, class Known = void>
class Program {
  using T = typename L::Real;
  static constexpr const auto& steps = steps_of<L, Net, Samples>;
  using Indices = std::make_integer_sequence<int, steps.count>;
  // Inlined as a whole, such a network's values can stay in registers.
  static constexpr bool is_inlined = Samples == one_sample && is_short_and_flat(steps);
  static constexpr auto packed =
      choose_packed(steps, std::is_void_v<Known> || Samples != one_sample ? 1 : L::lanes);

  template <int Index>
  struct Step {
    static constexpr sample::Step step = steps.list[Index];
    static constexpr auto call = std::get<step.call.index()>(step.call);
    static constexpr bool reads_input = steps.sources[step.first_source].value == steps.input;
    static constexpr bool writes_input = step.target.value == steps.input;
  };

  template <int Index, class This = Step<Index>>
  using KernelOf = std::conditional_t<
      Samples == one_sample,
      std::conditional_t<packed[Index], PackedKernel<L, This, Known>, Kernel<L, This>>,
      std::conditional_t<Samples == stream_block, FrameKernel<L, This>, PanelKernel<L, This>>>;

  template <int Source>
  KINGLET_FUNCTION const T* source(const T* stored, const T* x, const T* values) {
    constexpr sample::Place place = steps.sources[Source];
    if constexpr (place.area == sample::Area::input) return x;
    return (place.area == sample::Area::stored ? stored : values) + place.offset;
  }

  template <int Index, int... Source, class... Block>
  KINGLET_FUNCTION void expand_step(const T* stored, const T* x, T* y, T* values,
                                    std::integer_sequence<int, Source...> /*sources*/,
                                    Block... block) {
    using This = Step<Index>;
    constexpr sample::Place target = This::step.target;
    constexpr std::int64_t scratch = steps.values_size;
    // Constants are named only where they are read, so that a program need not hold them.
    if constexpr (!std::is_void_v<Known> && !requires { KernelOf<Index>::weights; }) {
      stored = std::data(Known::values);
    }
    const T* from[] = {source<This::step.first_source + Source>(stored, x, values)...};
    T* const to = target.area == sample::Area::output ? y : values + target.offset;
    if constexpr (std::holds_alternative<sample::call::Map>(This::step.call)) {
      constexpr auto apply = steps.functions[This::call.function].apply;
      constexpr int count = This::call.count;
      if constexpr (is_inlined && count <= 4 * L::lanes) {
        KINGLET_UNROLL
        for (int i = 0; i < count; i += L::lanes) {
          const T* const vectors[] = {from[Source] + i...};
          apply(vectors, to + i, 1);
        }
      } else {
        apply(from, to, (count * ... * block.pitch));
      }
    } else {
      if constexpr (requires { requires KernelOf<Index>::reads_callers; }) from[0] = x;
      KernelOf<Index>::run({stored, from[0], from[sizeof...(Source) - 1], to, values + scratch},
                           block...);
    }
  }

  template <int Index>
  using Sources = std::make_integer_sequence<int, Step<Index>::step.source_count>;

  // In a long network each step is a function, which keeps the compiler's time in proportion.
  template <int Index, class... Block>
  static void run_step(const T* stored, const T* x, T* y, T* values, Block... block) {
    expand_step<Index>(stored, x, y, values, Sources<Index>(), block...);
  }

  template <int... Index, class... Block>
  KINGLET_FUNCTION void run_steps(const T* stored, const T* x, T* y, T* values,
                                  std::integer_sequence<int, Index...> /*steps*/, Block... block) {
    if constexpr (is_inlined) {
      (expand_step<Index>(stored, x, y, values, Sources<Index>()), ...);
    } else {
      // A list has no limit on its length, as a fold expression has.
      [[maybe_unused]] const bool in_order[] = {
          (run_step<Index>(stored, x, y, values, block...), true)...};
    }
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
  static constexpr int lanes = L::lanes;
  static constexpr auto stored_count = static_cast<std::size_t>(steps.stored_count);
  static constexpr std::int64_t size = steps.values_size +
                                       sample::buffer_size(most_scratch(Indices()), L::lanes) +
                                       sample::vectors_overread * L::lanes;
  static constexpr std::int64_t state_size = steps.state_size;
  static_assert(size + state_size <= largest_size && steps.stored_count <= largest_size,
                "the network's layers are too large for kinglet::embed");

  // Never inlined, so that none of their arithmetic moves out of the caller's KernelMode.
  template <class... Block>
  KINGLET_NEVER_INLINE static void run(const T* stored, const T* x, T* y, T* values,
                                       Block... block) {
    run_steps(stored, x, y, values, Indices(), block...);
  }
  KINGLET_NEVER_INLINE KINGLET_FLATTEN static void run(const T* stored, const T* x, T* y, T* values)
    requires is_inlined
  {
    run_steps(stored, x, y, values, Indices());
  }

  template <class... Block>
  KINGLET_NEVER_INLINE static void run_on_stack(const T* stored, const T* x, T* y, Block... block) {
    StackMemory<T, size> memory;
    run(stored, x, y, memory.values, block...);
  }
  KINGLET_NEVER_INLINE KINGLET_FLATTEN static void run_on_stack(const T* stored, const T* x, T* y)
    requires is_inlined
  {
    StackMemory<T, size> memory;
    run_steps(stored, x, y, memory.values, Indices());
  }
};

template <class Net, class T, int Samples>
using LanesFor = std::conditional_t<prefers_half_width(steps_of<WidestLanes<T>, Net, Samples>,
                                                       WidestLanes<T>::lanes),
                                    NarrowerLanes<T>, WidestLanes<T>>;

template <class Net, class T, int Samples, class Known = void>
using ProgramFor = Program<LanesFor<Net, T, Samples>, Net, Samples, Known>;

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
