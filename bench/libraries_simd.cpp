// Highway beside xsimd, on the same kernels of kernels/sample/ and kernels/math/.

#include <fmt/format.h>

#include <cmath>
#include <kinglet/detail/sample/steps.hpp>
#include <limits>
#include <memory>

#include "bench/benchmarks.hpp"
#include "bench/shared_kernels.hpp"
#include "kernels/lanes/host.h"
#include "src/base/aligned_buffer.hpp"
#include "src/base/fail.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/peak.hpp"
#include "src/profile/subjects.hpp"
#include "src/runtime/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/libraries_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinglet::detail::HWY_NAMESPACE {
namespace {

// clang-format off
#include "kernels/lanes/highway.h"
#include "kernels/math/all.h"
#include "kernels/tile/tile.h"
#include "kernels/tile/panel.h"
#include "kernels/sample/arrays.h"
#include "kernels/sample/dense.h"
#include "bench/shared_kernels.h"
// clang-format on

SharedKernels highway_kernels() { return shared_kernels<HighwayLanes<float>>(); }

}  // namespace
}  // namespace kinglet::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinglet::detail {
namespace {

struct Case {
  const char* name;
  SharedKernels::Kernel SharedKernels::* kernel;
  int inputs;
  int outputs;
  bool has_weights;
};

// All fit L1, so that the code sets the pace.
constexpr Case cases[] = {{"dense_packed", &SharedKernels::dense_packed, 64, 64, true},
                          {"dense_by_rows", &SharedKernels::dense_by_rows, 256, 16, true},
                          {"tanh", &SharedKernels::tanh, 1024, 1024, false}};

const SharedKernels* xsimd_kernels(InstructionSet set) {
#if defined(__x86_64__)
  if (set == InstructionSet::sse4) return &xsimd_sse4;
  if (set == InstructionSet::avx2) return &xsimd_avx2;
  if (set == InstructionSet::avx512) return &xsimd_avx512;
#else
  if (set == InstructionSet::neon) return &xsimd_neon;
#endif
  return nullptr;  // xsimd has no vector of one lane, as Highway's baseline may be
}

struct Arrays {
  explicit Arrays(const Case& sizes)
      : weights(sizes.has_weights ? std::size_t(sizes.inputs + 1) * std::size_t(sizes.outputs) : 0),
        x(std::size_t(sizes.inputs)),
        y(std::size_t(sizes.outputs)) {
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<float>(i % 7) - 3;
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 33) / 8 - 2;
  }

  AlignedBuffer<float> weights;
  AlignedBuffer<float> x;
  AlignedBuffer<float> y;
};

Subject compare(const Case& sizes, InstructionSet set, const SharedKernels& timed_kernels,
                const SharedKernels& rival_kernels, const char* rivals_name) {
  const auto arrays = std::make_shared<Arrays>(sizes);
  const auto calls_of = [&](const SharedKernels& kernels) -> TimedCalls {
    return timed([=, kernel = kernels.*sizes.kernel] {
      kernel(sizes.inputs, sizes.outputs, arrays->weights.data(), arrays->x.data(),
             arrays->y.data());
    });
  };
  calls_of(rival_kernels)(1);
  const AlignedBuffer<float> expected = arrays->y;
  std::ranges::fill(arrays->y, std::numeric_limits<float>::quiet_NaN());
  calls_of(timed_kernels)(1);
  // The products are exact, and tanh is at most 1.
  const auto is_close = [](float a, float b) { return std::abs(a - b) < 1e-6F; };
  if (timed_kernels.lanes != rival_kernels.lanes ||
      !std::ranges::equal(arrays->y, expected, is_close)) {
    fail("Highway and xsimd differ in their lanes or their results");
  }
  return against(
      {.calls = calls_of(timed_kernels),
       .flops = sizes.has_weights ? 2.0 * sizes.inputs * sizes.outputs : 0,
       .bytes = 1.0 * sizeof(float) * (sizes.inputs + sizes.outputs),
       .peak = [=] { return sizes.has_weights ? measure_peak(set, 1) : measure_copy_rate(set); }},
      {calls_of(rival_kernels)}, rivals_name);
}

}  // namespace

std::vector<Benchmark> library_benchmarks() {
  std::vector<Benchmark> rows;
  for (const InstructionSet set : allowed_instruction_sets()) {
    const SharedKernels* const xsimd = xsimd_kernels(set);
    if (xsimd == nullptr) continue;
    const SharedKernels highway = KINGLET_FOR_INSTRUCTION_SET(set, highway_kernels)();
    for (const Case& sizes : cases) {
      const std::string name = fmt::format("library/{}/{}/", name_of(set), sizes.name);
      rows.push_back(
          {name + "highway", [=] { return compare(sizes, set, highway, *xsimd, "xsimd"); }});
      rows.push_back(
          {name + "xsimd", [=] { return compare(sizes, set, *xsimd, highway, "Highway"); }});
    }
  }
  return rows;
}

}  // namespace kinglet::detail
#endif
