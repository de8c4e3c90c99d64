#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>
#include <vector>

#include "kernels/lanes/host.h"
#include "src/profile/clock.hpp"
#include "src/profile/peak.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/runtime/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/profile/peak_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinglet::detail::HWY_NAMESPACE {
namespace {

#include "kernels/lanes/highway.h"

// Each of these takes some tens of microseconds, and returns how much it did.

template <class T>
double multiply_and_add() {
  using L = HighwayLanes<T>;
  constexpr int chains = L::has_32_registers ? 24 : 12;
  constexpr int rounds = 20'000;
  volatile T opaque = T{0.5};
  const typename L::Vector factor = L::splat(opaque);
  typename L::Vector sums[chains];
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

double copy_back_and_forth() {
  using L = HighwayLanes<float>;
  constexpr int count = 2048;
  constexpr int rounds = 400;
  alignas(64) float halves[2][count] = {};
  for (int round = 0; round < rounds; ++round) {
    const float* const from = halves[round % 2];
    float* const to = halves[1 - round % 2];
    // The compiler must not know that the copies change nothing, or that nothing reads them.
    __asm__ volatile("" : : "r"(halves) : "memory");
    for (int first = 0; first < count; first += 8 * L::lanes) {
      KINGLET_UNROLL
      for (int i = 0; i < 8 * L::lanes; i += L::lanes) {
        L::store(to + first + i, L::load(from + first + i));
      }
    }
  }
  return 2.0 * sizeof(float) * count * rounds;
}

}  // namespace
}  // namespace kinglet::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinglet::detail {
namespace {

// All threads work through one window of time, so a slow core adds what it can, and neither waking
// a thread nor waiting for one is counted. The window opens without those that do not come: the
// caller's arena may have fewer.
double rate_in_one_window(double (*work)(), int threads) {
  constexpr double longest_wait = 2e-3;
  constexpr double window = 250e-6;
  const Stopwatch clock;
  std::atomic<int> arrived = 0;
  std::atomic<double> opening = -1;
  std::vector<double> rates(static_cast<std::size_t>(threads));
  parallel_for(threads, [&](int index) {
    for (++arrived; arrived < threads && clock.seconds() < longest_wait;) {
    }
    double unset = -1;
    opening.compare_exchange_strong(unset, clock.seconds());
    double done = 0;
    double elapsed = 0;
    while ((elapsed = clock.seconds() - opening) < window || (index == 0 && done == 0)) {
      done += work();
    }
    rates[static_cast<std::size_t>(index)] = done / elapsed;
  });
  return std::accumulate(rates.begin(), rates.end(), 0.0);
}

double best_rate(double (*work)(), int threads) {
  // A core that was idle starts slowly, and one interrupted thread spoils a window.
  const int windows = threads == 1 ? 12 : 24;
  double best = 0;
  for (int i = 0; i < windows; ++i) best = std::max(best, rate_in_one_window(work, threads));
  return best;
}

}  // namespace

template <class T>
double measure_peak(InstructionSet set, int threads) {
  return best_rate(KINGLET_FOR_INSTRUCTION_SET(set, multiply_and_add<T>), threads);
}

template double measure_peak<float>(InstructionSet, int);
template double measure_peak<double>(InstructionSet, int);

double measure_copy_rate(InstructionSet set) {
  return best_rate(KINGLET_FOR_INSTRUCTION_SET(set, copy_back_and_forth), 1);
}

}  // namespace kinglet::detail
#endif
