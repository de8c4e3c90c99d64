#include <limits>
#include <type_traits>
#include <utility>
#include <variant>

#include "kernels/lanes/host.h"
#include "src/prediction/sample_step.hpp"
#include "src/runtime/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/prediction/frame_kernels_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinglet::detail::HWY_NAMESPACE {
namespace {

// clang-format off
#include "kernels/lanes/highway.h"
#include "kernels/lanes/highway_sample.h"
#include "kernels/math/all.h"
#include "kernels/sample/all.h"
// clang-format on

template <class T>
struct FrameRunners {
  using L = HighwaySampleLanes<T>;
  using Step = SampleStep<T>;
  using Frames = sample::Frames<T>;

  [[gnu::noinline]] static void run_scan(const Step& step, const T* x, T* y, T* memory,
                                         Frames frames) {
    const auto& scan = step.template get<sample::ScanStep>();
    frames.state += scan.state;
    scan_frames<L>(scan, memory, memory + step.weights, x, y, memory + step.scratch, frames);
  }

  // Its state follows its scratch, and starts anew.
  static void scan_window(const Step& step, const T* x, T* y, T* memory) {
    const auto& scan = step.template get<sample::ScanStep>();
    T* const state = memory + step.scratch + scan.chunk_size();
    fill_buffer<L>(state, L::zero(), static_cast<int>(scan.state_size()));
    run_scan(step, x, y, memory, {state, scan.scan.steps, scan.scan.steps});
  }

  template <class Call>
  static void run_plain(const Step& step, const T* x, T* y, T* memory, Frames frames) {
    const Operands<T> on{memory + step.weights, x,
                         step.sources.size() > 1 ? memory + step.sources[1] : x, y, nullptr};
    if constexpr (std::is_same_v<Call, sample::call::FrameConv>) {
      run_frames<L>(step.template get<Call>().step, on, frames);
    } else {
      const Call call = step.template get<Call>();
      run_frames<L>(call, on, frames);
    }
  }

  // The library has folded every BatchNorm away.
  template <class Call>
  static constexpr typename Step::FrameRunner runner() {
    if constexpr (std::is_same_v<Call, sample::ScanStep>) {
      return &run_scan;
    } else if constexpr (std::is_same_v<Call, sample::call::FrameConv> ||
                         (!std::is_same_v<Call, op::BatchNorm> &&
                          requires(Call call, Operands<T> on, Frames frames) {
                            run_frames<L>(call, on, frames);
                          })) {
      return &run_plain<Call>;
    } else {
      return nullptr;
    }
  }

  template <class... Calls>
  static FrameKernels<T> table(std::type_identity<std::variant<Calls...>> /*calls*/) {
    return {L::lanes, {runner<Calls>()...}, &scan_window};
  }
};

template <class T>
FrameKernels<T> make_frame_kernels() {
  return FrameRunners<T>::table(std::type_identity<sample::Call>());
}

}  // namespace
}  // namespace kinglet::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinglet::detail {

template <class T>
FrameKernels<T> frame_kernels(InstructionSet set) {
  return KINGLET_FOR_INSTRUCTION_SET(set, make_frame_kernels<T>)();
}

template FrameKernels<float> frame_kernels(InstructionSet);
template FrameKernels<double> frame_kernels(InstructionSet);

}  // namespace kinglet::detail
#endif
