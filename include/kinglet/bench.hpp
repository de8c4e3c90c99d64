#pragma once

// Google Benchmark rows for your own network. Link benchmark::benchmark_main, or
// benchmark::benchmark with a `main` of your own; the library itself needs neither.

#include <benchmark/benchmark.h>

#include <exception>
#include <kinglet/detail/measurement.hpp>
#include <kinglet/detail/network_benchmarks.hpp>
#include <kinglet/error.hpp>
#include <kinglet/losses.hpp>
#include <kinglet/model.hpp>
#include <kinglet/trainer.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace kinglet {
namespace detail {

inline void run_benchmark(benchmark::State& state, const Benchmark& row) try {
  Measurement measurement(row.prepare());
  // Not KeepRunningBatch, whose counts would differ between repetitions, which must all be equal.
  for (std::size_t call = 0; state.KeepRunning(); ++call) {
    if (call % measurement.calls_in_repeat() == 0) measurement.repeat();
  }
  // Google Benchmark divides this by the iterations, so its Time is the minimum.
  state.SetIterationTime(measurement.seconds() * static_cast<double>(state.iterations()));
  for (const auto& [name, value] : measurement.counters()) state.counters[name] = value;
  state.SetLabel(measurement.label());
} catch (const std::exception& error) {
  state.SkipWithError(error.what());
}

inline void register_all(const std::vector<Benchmark>& rows) {
  for (const Benchmark& row : rows) {
    benchmark::RegisterBenchmark(row.name.c_str(), run_benchmark, row)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

// Nothing can catch an exception before `main`, so it becomes a row that reports it.
inline bool register_at_start(const char* name, void (*register_rows)()) noexcept {
  try {
    register_rows();
  } catch (const std::exception& error) {
    register_all({{name, [what = std::string(error.what())]() -> Subject { throw Error(what); }}});
  }
  return true;
}

}  // namespace detail

/// Registers, under `name`, each pass of each layer on each instruction set, the whole step, and
/// the prediction of one sample. The data is random.
template <Network Net, detail::Precision T = float, detail::LossFunction Loss = MeanSquaredError>
void register_benchmarks(const std::string& name, const Loss& loss = {},
                         BenchmarkOptions options = {}) {
  static_assert(std::is_destructible_v<Trainer<Net, Loss, Adam, T>>);  // checks that the loss fits
  detail::register_all(detail::network_benchmarks<T>(
      name, detail::describe<Net>(), detail::plan_loss<Net::output_size>(loss), options));
}

}  // namespace kinglet

/// The same outside any function, for a network with a name: KINGLET_BENCHMARK(Net), or
/// KINGLET_BENCHMARK(Net, kinglet::CrossEntropy{}, {.batch_size = 64}).
#define KINGLET_BENCHMARK(Net, ...)                                                      \
  [[maybe_unused]] static const bool KINGLET_NUMBERED(kinglet_benchmark_, __COUNTER__) = \
      ::kinglet::detail::register_at_start(                                              \
          #Net, [] { ::kinglet::register_benchmarks<Net>(#Net __VA_OPT__(, ) __VA_ARGS__); })
#define KINGLET_NUMBERED(name, number) KINGLET_JOINED(name, number)
#define KINGLET_JOINED(name, number) name##number
