#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <kinglet/detail/embed/kernels.hpp>
#include <kinglet/detail/embed/strategy.hpp>
#include <type_traits>

// The kernel of each step, with what it prepares worked out at compile time.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// `Step` has the constants `step` and `call`. Each kernel copies what it needs of those, so that
// the program holds no table of steps.
template <class L, class Step, class Call = std::remove_const_t<decltype(Step::call)>>
struct Kernel {
  static constexpr std::int64_t scratch = [] {
    if constexpr (requires { Step::call.step.scratch; }) return Step::call.step.scratch;
    return std::int64_t{0};
  }();
  KINGLET_FUNCTION void run(Operands<typename L::Real> on) { run_call<L>(Step::call, on); }
};

// The caller's sample is copied as whole vectors, which the next step can read without waiting.
template <class L, class Step>
  requires Step::writes_input
struct Kernel<L, Step, sample::call::Copy> {
  static constexpr std::int64_t scratch = 0;
  KINGLET_FUNCTION void run(Operands<typename L::Real> on) {
    constexpr int rest = Step::call.count % L::lanes;
    constexpr int whole = Step::call.count - rest;
    copy_buffer<L>(on.x, on.y, whole);
    if constexpr (rest != 0) L::store(on.y + whole, L::load_first(on.x + whole, rest));
  }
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

template <class L, class Step, bool MayPack>
inline constexpr sample::ConvStep conv_step = sample::plan_conv(
    Step::call.shape, L::lanes,
    MayPack&& Step::call.shape.output.plane.area() <= most_packed_positions, Step::call.rectifies);

template <class L, const sample::ConvStep& Conv>
constexpr auto terms_of() {
  std::array<int, sample::term_count(Conv)> offsets{};
  sample::write_terms(Conv, L::lanes, offsets.data());
  return offsets;
}

// Register blocks need every register, and get fewer when inlined among other steps.
template <class L, class Step>
struct Kernel<L, Step, sample::call::Conv> {
  static constexpr sample::ConvStep step = conv_step<L, Step, false>;
  static constexpr auto terms = terms_of<L, step>();
  // A Workspace serves packed weights too.
  static constexpr std::int64_t scratch =
      sample::greater(step.scratch, conv_step<L, Step, true>.scratch);

  KINGLET_NEVER_INLINE static void run(Operands<typename L::Real> on) {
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

  KINGLET_NEVER_INLINE static void run(Operands<typename L::Real> on) {
    constexpr sample::ConvBlock block = sample::conv_blocks[step.block];
    constexpr int parameters = Step::call.parameters;
    conv_transpose<L, block.rows, block.vectors>(step, terms.data(), on.stored + parameters, on.x,
                                                 on.y, on.scratch);
  }
};

template <class L, class Step>
struct Kernel<L, Step, sample::ScanStep> {
  using T = typename L::Real;
  static constexpr sample::ScanStep step = Step::call;
  static constexpr std::int64_t kept = step.state_size() + step.packed_size(L::lanes);
  static constexpr std::int64_t scratch = kept + step.chunk_size();

  // The weights are packed behind the state, when that is new.
  KINGLET_NEVER_INLINE static void run(Operands<T> on, sample::Frames<T> frames) {
    T* const packed = frames.state + step.state_size();
    if (*frames.state == 0) sample::pack_scan(step.scan, L::lanes, on.stored, packed);
    scan_frames<L>(step, on.stored, packed, on.x, on.y, on.scratch, frames);
  }
  static void run(Operands<T> on) {
    constexpr int steps = step.scan.steps;
    fill_buffer<L>(on.scratch, L::zero(), static_cast<int>(kept));
    run({on.stored, on.x, on.x, on.y, on.scratch + kept}, {on.scratch, steps, steps});
  }
};

// A deep stack has many Convs, which share one copy of the kernel.
template <class L, class T = typename L::Real>
KINGLET_NEVER_INLINE void run_frame_conv(const sample::FrameConvStep& step, Operands<T> on,
                                         sample::Frames<T> frames) {
  run_frames<L>(step, on, frames);
}

// The same as Kernel, in a stream.
template <class L, class Step, class Call = std::remove_const_t<decltype(Step::call)>>
struct FrameKernel {
  using T = typename L::Real;
  static constexpr std::int64_t scratch = [] {
    if constexpr (std::is_same_v<Call, sample::ScanStep>) return Step::call.chunk_size();
    return std::int64_t{0};
  }();

  KINGLET_FUNCTION void run(Operands<T> on, sample::Frames<T> frames) {
    if constexpr (std::is_same_v<Call, sample::ScanStep>) {
      frames.state += Step::call.state;
      Kernel<L, Step>::run(on, frames);
    } else if constexpr (std::is_same_v<Call, sample::call::FrameConv>) {
      on.stored += Step::call.weights.linear.parameters;
      run_frame_conv<L>(Step::call.step, on, frames);
    } else {
      run_frames<L>(Step::call, on, frames);
    }
  }
};

// Up to `Pitch` samples, one in each lane.
template <int Pitch>
struct Panel {
  static constexpr int pitch = Pitch;
  int count;
};

// The same as Kernel, on those.
template <class L, class Step>
struct PanelKernel {
  using T = typename L::Real;
  static constexpr std::int64_t scratch = 0;

  template <int Pitch>
  KINGLET_FUNCTION void run(Operands<T> on, Panel<Pitch> panel) {
    if constexpr (std::is_same_v<decltype(Step::call), const sample::call::FrameConv>) {
      constexpr int rows = Pitch == L::lanes || sizeof(typename L::Vector) == 64 ? 8 : 6;
      constexpr int rest = Step::call.step.outputs % rows;
      constexpr int whole = Step::call.step.outputs - rest;
      for (int first = 0; first < whole; first += rows) multiply<Pitch, rows>(on, first);
      if constexpr (rest != 0) multiply<Pitch, rest>(on, whole);
    } else {
      run_frames<L>(Step::call, on, sample::Frames<T>{nullptr, panel.count, Pitch});
    }
  }

 private:
  template <int Pitch, int Rows>
  KINGLET_FUNCTION void multiply(Operands<T> on, int first) {
    constexpr sample::FrameConvStep step = Step::call.step;
    constexpr op::Linear linear = Step::call.weights.linear;
    const T* const weights = on.stored + linear.parameters;
    conv_frame_block<WithVectors<L, Pitch / L::lanes>, Rows>(
        step, linear.fan_in(), Recent<T>{on.x, Pitch, 1, 0}, weights + first * linear.fan_in(),
        weights + (step.has_bias ? linear.weight_count() + first : 0),
        step.adds ? on.second + first * Pitch : on.second, on.y + first * Pitch, Pitch);
  }
};

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
