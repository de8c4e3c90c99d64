#include <algorithm>
#include <chrono>
#include <limits>

#include "bench/peak.hpp"
#include "kernels/lanes/host.h"
#include "src/cpu/parallel.hpp"
#include "src/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/peak_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinglet::detail::HWY_NAMESPACE {
namespace {

#include "kernels/lanes/highway.h"

// Returns the operations done.
double multiply_and_add(int rounds) {
  using L = HighwayLanes<float>;
  constexpr int chains = L::has_32_registers ? 24 : 12;
  volatile float opaque = 0.5F;
  const L::Vector factor = L::splat(opaque);
  L::Vector sums[chains];
  KINGLET_UNROLL
  for (int i = 0; i < chains; ++i) sums[i] = L::splat(opaque);
  for (int round = 0; round < rounds; ++round) {
    KINGLET_UNROLL
    for (int i = 0; i < chains; ++i) sums[i] = L::mul_add(sums[i], factor, factor);
  }
  KINGLET_UNROLL
  for (int i = 0; i < chains; ++i) opaque = hn::GetLane(sums[i]);
  return 2.0 * L::lanes * chains * rounds;
}

}  // namespace
}  // namespace kinglet::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinglet::detail {

double measure_peak(InstructionSet set, int threads) {
  const auto loop = KINGLET_FOR_INSTRUCTION_SET(set, multiply_and_add);
  double best = 0;
  for (int repeat = 0; repeat < 8; ++repeat) {
    double operations = 0;
    const auto start = std::chrono::steady_clock::now();
    parallel_for(threads, [&](int index) {
      const double done = loop(250'000);
      if (index == 0) operations = done * threads;
    });
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, operations / time.count());
  }
  return best;
}

}  // namespace kinglet::detail
#endif
