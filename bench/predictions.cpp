// The time that a Predictor takes for each sample, alone and in a batch.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <kinglet/activations.hpp>
#include <kinglet/predictor.hpp>
#include <limits>

#include "bench/benchmarks.hpp"
#include "bench/peak.hpp"
#include "src/plan/make_plan.hpp"
#include "src/synthetic.hpp"
#include "src/workloads.hpp"

namespace kinglet::detail {
namespace {

using Policy = Chain<Input<16>, Dense<64, Relu>, Dense<64, Relu>, Dense<4>>;

void time_predictions(benchmark::State& timer, const NetworkDescription& network,
                      std::size_t samples) {
  const Plan plan = make_plan(network);
  const SyntheticProblem<float> problem(plan, CrossEntropyPlan{}, samples);
  PredictorCore<float> predictor(plan, problem.parameters.data());
  std::vector<float> y(samples * static_cast<std::size_t>(plan.output_size));
  // Enough calls to hide the clock's own time.
  const std::size_t calls = 1 + 1'000'000 / (samples * plan.parameter_count);

  double best = std::numeric_limits<double>::infinity();
  for ([[maybe_unused]] auto iteration : timer) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t call = 0; call < calls; ++call) predictor.predict(problem.inputs, y);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count());
  }
  timer.counters["best_ns_a_sample"] = best * 1e9 / static_cast<double>(calls * samples);
  timer.counters["peak"] = measure_peak(chosen_instruction_set(), 1) / 1e9;
}

void register_network(const std::string& name, const NetworkDescription& network) {
  for (const std::size_t samples : {1U, 64U}) {
    benchmark::RegisterBenchmark(fmt::format("predict/{}/samples:{}", name, samples).c_str(),
                                 time_predictions, network, samples)
        ->Unit(benchmark::kMicrosecond)
        ->UseRealTime();
  }
}

}  // namespace

void register_predictions() {
  register_network("policy", describe<Policy>());
  for (const Workload& workload : workloads()) register_network(workload.name, workload.network);
}

}  // namespace kinglet::detail
