// Each workload's training step, as a share of the peak that is measured beside it.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <set>

#include "bench/benchmarks.hpp"
#include "bench/peak.hpp"
#include "src/cpu/parallel.hpp"
#include "src/plan/make_plan.hpp"
#include "src/schedule/linear.hpp"
#include "src/synthetic.hpp"
#include "src/workloads.hpp"

namespace kinglet::detail {
namespace {

// Forward, weight gradient and, but for the first layer, input gradient.
double flops_per_sample(const Plan& plan) {
  double flops = 0;
  for (const Operation& operation : plan.operations) {
    if (const auto* linear = std::get_if<LinearOperation>(&operation.kind)) {
      flops += flops_of(*linear) * (flops == 0 ? 2 : 3);
    }
  }
  return flops;
}

void time_steps(benchmark::State& timer, const Workload& workload, int threads) {
  const Plan plan = make_plan(workload.network);
  SyntheticProblem<float> problem(plan, workload.loss, workload.batch_size);
  OptimizerState<float> state(plan.parameter_count);
  const auto executor = make_executor<float>(plan, workload.loss, {.threads = threads});
  Step step{.rule = {.learning_rate = 1e-4, .beta1 = 0.9, .beta2 = 0.999, .epsilon = 1e-8}};

  double peak = measure_peak(chosen_instruction_set(), threads);
  double best = std::numeric_limits<double>::infinity();
  for ([[maybe_unused]] auto iteration : timer) {
    const auto start = std::chrono::steady_clock::now();
    const std::size_t made = executor->train(problem.parameters.data(), state, problem.batch(),
                                             problem.samples, {&step, 1});
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count());
    if (made != 1) timer.SkipWithError("the step was not finite");
  }
  peak = std::max(peak, measure_peak(chosen_instruction_set(), threads));

  const double rate = flops_per_sample(plan) * static_cast<double>(problem.samples) / best;
  timer.counters["best_us"] = best * 1e6;
  timer.counters["GFLOP/s"] = rate / 1e9;
  timer.counters["peak"] = peak / 1e9;
  timer.counters["%_of_peak"] = 100 * rate / peak;
}

}  // namespace

void register_steps() {
  for (const int threads : std::set{1, resolve_threads(0)}) {
    for (const Workload& workload : workloads()) {
      const std::string name = fmt::format("step/{}/threads:{}", workload.name, threads);
      benchmark::RegisterBenchmark(name.c_str(), time_steps, workload, threads)
          ->Unit(benchmark::kMicrosecond)
          ->UseRealTime();
    }
  }
}

}  // namespace kinglet::detail
