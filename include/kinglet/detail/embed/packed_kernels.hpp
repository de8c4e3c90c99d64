#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <kinglet/detail/embed/step_kernels.hpp>
#include <type_traits>

// The kernels of steps whose weights the compiler packs. `Known::values` are the stored values.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

template <class L, std::int64_t Size>
struct Packed {
  alignas(sizeof(typename L::Vector)) typename L::Real values[Size];
};

template <class L, class Step, class Known, class Call = std::remove_const_t<decltype(Step::call)>>
struct PackedKernel;

template <class L, class Step, class Known>
struct PackedKernel<L, Step, Known, sample::call::Dense> : Kernel<L, Step> {
  static constexpr sample::DiagonalStep step =
      sample::plan_diagonals(Step::call.step, L::lanes, Step::reads_input);
  static constexpr bool reads_callers = Step::reads_input && step.input_period == 1;
  static constexpr auto weights = [] {
    constexpr op::Linear linear = Step::call.weights.linear;
    const auto* const rows = std::data(Known::values) + linear.parameters;
    Packed<L, step.packed_size()> packed{};
    sample::pack_diagonals(step, rows, linear.has_bias ? rows + linear.weight_count() : nullptr,
                           packed.values);
    return packed;
  }();

  KINGLET_FUNCTION void run(Operands<typename L::Real> on) {
    dense_by_diagonals<L, PackedKernel>(weights.values, on.x, on.y);
  }
};

template <class L, class Step, class Known>
struct PackedKernel<L, Step, Known, sample::call::Conv> : Kernel<L, Step> {};

template <class L, class Step, class Known>
  requires(sample::conv_blocks[conv_step<L, Step, true>.block].is_packed)
struct PackedKernel<L, Step, Known, sample::call::Conv> : Kernel<L, Step> {
  static constexpr sample::ConvStep step = conv_step<L, Step, true>;
  static constexpr sample::ConvBlock block = sample::conv_blocks[step.block];
  static constexpr auto terms = terms_of<L, step>();

  // As conv_packed has them; to conv_depthwise all channels are one group.
  static constexpr auto weights = [] {
    constexpr op::Linear linear = Step::call.weights.linear;
    constexpr int fan_in = linear.fan_in();
    constexpr int width = block.vectors * L::lanes;
    constexpr int outputs = block.is_depthwise ? linear.groups : step.shape.group_outputs();
    constexpr int groups = linear.output.channels / outputs;
    const auto* const rows = std::data(Known::values) + linear.parameters;
    Packed<L, groups * sample::round_up(outputs, width) * (fan_in + 1)> packed{};
    for (int to = 0, end = outputs; end <= linear.output.channels; end += outputs) {
      for (int first = end - outputs; first < end; first += width) {
        for (int i = first; i < first + width; ++i) {
          packed.values[to++] = i < end && linear.has_bias ? rows[linear.weight_count() + i] : 0;
        }
        for (int term = 0; term < fan_in; ++term) {
          for (int i = first; i < first + width; ++i) {
            packed.values[to++] = i < end ? rows[i * fan_in + term] : 0;
          }
        }
      }
    }
    return packed;
  }();

  KINGLET_NEVER_INLINE static void run(Operands<typename L::Real> on) {
    if constexpr (block.is_depthwise) {
      conv_depthwise<L, block.rows>(step, terms.data(), weights.values, on.x, on.y, on.scratch);
    } else {
      if constexpr (step.is_staged) stage_input<L>(step, on.x, on.scratch);
      conv_packed<L, block.rows, block.vectors>(
          step, terms.data(), weights.values, step.is_staged ? on.scratch : on.x, on.y, on.scratch);
    }
  }
};

// Packing a Scan takes arithmetic, which is no constant expression unless its results are finite.
template <class T>
constexpr bool are_moderate(const T* values, int count) {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr Word limit = std::bit_cast<Word>(T{0x1p100}) << 1;
  for (int i = 0; i < count; ++i) {
    if (std::bit_cast<Word>(values[i]) << 1 > limit) return false;
  }
  return true;
}

template <class L, class Step, class Known>
struct PackedKernel<L, Step, Known, sample::ScanStep> : Kernel<L, Step> {};

template <class L, class Step, class Known>
  requires(are_moderate(std::data(Known::values) + Step::call.scan.parameters,
                        Step::call.scan.parameter_count()))
struct PackedKernel<L, Step, Known, sample::ScanStep> : Kernel<L, Step> {
  static constexpr sample::ScanStep step = Step::call;
  static constexpr auto weights = [] {
    Packed<L, step.packed_size(L::lanes)> packed{};
    for (auto& value : packed.values) value = 0;  // GCC is slow unless it first writes in order
    sample::pack_scan(step.scan, L::lanes, std::data(Known::values), packed.values);
    return packed;
  }();

  KINGLET_NEVER_INLINE static void run(Operands<typename L::Real> on) {
    constexpr auto kept = static_cast<int>(step.state_size());
    fill_buffer<L>(on.scratch, L::zero(), kept);
    scan_frames<L>(step, std::data(Known::values), weights.values, on.x, on.y, on.scratch + kept,
                   {on.scratch, step.scan.steps, step.scan.steps});
  }
};

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
