#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <kinglet/detail/embed/constant_steps.hpp>
#include <utility>
#include <variant>

// Expands a network's steps into calls of their kernels, with every size and place a constant.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// `Step` has the constant `call`. Each kernel copies what it needs of that, so that the program
// holds no table of steps.
template <class L, class Step, class Call = std::remove_const_t<decltype(Step::call)>>
struct Kernel {
  static constexpr std::int64_t scratch = [] {
    if constexpr (requires { Step::call.step.scratch; }) return Step::call.step.scratch;
    return std::int64_t{0};
  }();
  KINGLET_FUNCTION void run(Operands<typename L::Real> on) { run_call<L>(Step::call, on); }
};

template <class L, class Step>
struct Kernel<L, Step, sample::call::Dense> {
  static constexpr std::int64_t scratch = 0;
  KINGLET_FUNCTION void run(Operands<typename L::Real> on) {
    constexpr sample::DenseStep step = Step::call.step;
    constexpr int parameters = Step::call.weights.linear.parameters;
    dense_by_rows<L, step.rows()>(step, on.stored + parameters, on.x, on.y);
  }
};

// Register blocks need every register, and get fewer when inlined among other steps.
template <class L, class Step>
struct Kernel<L, Step, sample::call::Conv> {
  static constexpr sample::ConvStep step =
      sample::plan_conv(Step::call.shape, L::lanes, false, Step::call.rectifies);
  static constexpr auto terms = [] {
    std::array<int, 2 * static_cast<std::size_t>(step.shape.fan_in())> offsets{};
    sample::write_terms(step, L::lanes, offsets.data());
    return offsets;
  }();
  static constexpr std::int64_t scratch = step.scratch;

  [[gnu::noinline]] static void run(Operands<typename L::Real> on) {
    constexpr sample::ConvBlock block = sample::conv_blocks[step.block];
    constexpr int parameters = Step::call.weights.linear.parameters;
    if constexpr (step.is_staged) stage_input<L>(step, on.x, on.scratch);
    conv_by_positions<L, block.rows, block.vectors>(step, terms.data(), on.stored + parameters,
                                                    step.is_staged ? on.scratch : on.x, on.y,
                                                    on.scratch);
  }
};

template <class L, class Step>
struct Kernel<L, Step, sample::call::ConvTranspose> {
  static constexpr sample::ConvStep step = sample::plan_transpose(Step::call.shape, L::lanes);
  static constexpr auto terms = [] {
    std::array<int, sample::transpose_term_count(step.shape)> offsets{};
    sample::write_transpose_terms(step, offsets.data());
    return offsets;
  }();
  static constexpr std::int64_t scratch = step.scratch;

  [[gnu::noinline]] static void run(Operands<typename L::Real> on) {
    constexpr sample::ConvBlock block = sample::conv_blocks[step.block];
    constexpr int parameters = Step::call.parameters;
    conv_transpose<L, block.rows, block.vectors>(step, terms.data(), on.stored + parameters, on.x,
                                                 on.y, on.scratch);
  }
};

template <class Net, class T>
class Program {
  using L = XsimdLanes<T>;
  static constexpr const auto& steps = steps_of<L, Net>;
  using Indices = std::make_integer_sequence<int, steps.count>;

  template <int Index>
  struct Step {
    static constexpr sample::Step step = steps.list[Index];
    static constexpr auto call = std::get<step.call.index()>(step.call);
  };

  template <int Source>
  KINGLET_FUNCTION const T* source(const T* stored, const T* x, const T* values) {
    constexpr sample::Place place = steps.sources[Source];
    if constexpr (place.area == sample::Area::input) return x;
    return (place.area == sample::Area::stored ? stored : values) + place.offset;
  }

  template <int Index, int... Source>
  static void run_step(const T* stored, const T* x, T* y, T* values,
                       std::integer_sequence<int, Source...> /*sources*/) {
    using This = Step<Index>;
    constexpr sample::Place target = This::step.target;
    constexpr std::int64_t scratch = steps.values_size;
    const T* const from[] = {source<This::step.first_source + Source>(stored, x, values)...};
    T* const to = target.area == sample::Area::output ? y : values + target.offset;
    if constexpr (std::holds_alternative<sample::call::Map>(This::step.call)) {
      constexpr auto apply = steps.functions[This::call.function].apply;
      constexpr int count = This::call.count;
      apply(from, to, count);
    } else {
      Kernel<L, This>::run({stored, from[0], from[sizeof...(Source) - 1], to, values + scratch});
    }
  }

  // A list has no limit on its length, as a fold expression has.
  template <int... Index>
  KINGLET_FUNCTION void run_steps(const T* stored, const T* x, T* y, T* values,
                                  std::integer_sequence<int, Index...> /*steps*/) {
    [[maybe_unused]] const bool in_order[] = {
        (run_step<Index>(stored, x, y, values,
                         std::make_integer_sequence<int, Step<Index>::step.source_count>()),
         true)...};
  }

  template <int... Index>
  static constexpr std::int64_t most_scratch(std::integer_sequence<int, Index...> /*steps*/) {
    std::int64_t most = 0;
    for (const std::int64_t one : {Kernel<L, Step<Index>>::scratch...}) {
      most = sample::greater(most, one);
    }
    return most;
  }

 public:
  static constexpr auto stored_count = static_cast<std::size_t>(steps.stored_count);
  static constexpr std::int64_t size = steps.values_size +
                                       sample::buffer_size(most_scratch(Indices()), L::lanes) +
                                       sample::vectors_overread * L::lanes;
  static_assert(size <= largest_size && steps.stored_count <= largest_size,
                "the network's layers are too large for kinglet::embed");

  // Never inlined, so that none of its arithmetic moves out of the caller's KernelMode.
  [[gnu::noinline]] static void run(const T* stored, const T* x, T* y, T* values) {
    run_steps(stored, x, y, values, Indices());
  }
};

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
