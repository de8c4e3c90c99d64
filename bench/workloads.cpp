// The workloads, through the calls that a user makes.

#include "src/cli/networks/workloads.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/task_arena.h>

#include <memory>
#include <set>

#include "bench/benchmarks.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/peak.hpp"
#include "src/profile/subjects.hpp"
#include "src/runtime/cpu/parallel.hpp"

namespace kinglet::detail {
namespace {

std::set<int> one_thread_and_all() { return {1, resolve_threads(0)}; }

std::vector<Workload> every_workload() {
  std::vector all = workloads();
  all.insert(all.end(), benchmark_networks().begin(), benchmark_networks().end());
  return all;
}

Workload with_batch(Workload workload, std::size_t samples) {
  workload.batch_size = samples;
  return workload;
}

void add_steps(std::vector<Benchmark>& rows) {
  for (const int threads : one_thread_and_all()) {
    for (const Workload& workload : every_workload()) {
      if (workload.name == "policy") continue;
      rows.push_back({fmt::format("step/{}/threads:{}", workload.name, threads),
                      [=] { return step_subject<float>(workload, threads); }});
    }
  }
}

// What cutting a step for eight threads costs in all, which one thread can measure.
Subject eight_threads_on_one(const Workload& workload) {
  Subject one = step_subject<float>(workload, 1);
  const auto arena = std::make_shared<tbb::task_arena>(1);
  Subject eight = step_subject<float>(workload, 8);
  eight.calls = [arena, calls = eight.calls](std::size_t count) {
    return arena->execute([&] { return calls(count); });
  };
  eight.peak = one.peak;
  return against(eight, one, "threads = 1");
}

Subject winograd_against_direct(const Workload& workload) {
  const auto direct = std::make_shared<RandomTraining<float>>(
      workload, ExecutionOptions{.threads = 1, .direct_convolution = true});
  return against(step_subject<float>(workload, 1),
                 {timed([direct, samples = workload.batch_size] { direct->step(0, samples); })},
                 "direct_convolution");
}

Subject fit_against_steps(const Workload& workload, int threads) {
  constexpr std::size_t batches = 50;
  const std::size_t size = workload.batch_size;
  const auto training = std::make_shared<RandomTraining<float>>(
      with_batch(workload, batches * size), ExecutionOptions{threads});
  const Subject steps{timed([=] {
    for (std::size_t batch = 0; batch < batches; ++batch) training->step(batch * size, size);
  })};
  return against({.calls = timed([=] { training->fit(size); }),
                  .flops = step_flops(training->plan()) * static_cast<double>(batches * size),
                  .peak = [=] { return measure_peak(chosen_instruction_set(), threads); }},
                 steps, "its steps");
}

void add_small_batches(std::vector<Benchmark>& rows, const Workload& workload) {
  const auto add = [&](const char* call, const auto& subject_for) {
    for (std::size_t samples = 1; samples <= 8; samples *= 2) {
      rows.push_back({fmt::format("small_batch/{}/{}/samples:{}", call, workload.name, samples),
                      [=] { return against(subject_for(samples), subject_for(16), "16"); }});
    }
  };
  add("step",
      [=](std::size_t samples) { return step_subject<float>(with_batch(workload, samples), 1); });
  add("predict",
      [=](std::size_t samples) { return prediction_subject<float>(workload.network, samples); });
}

void add_predictions(std::vector<Benchmark>& rows, const std::string& name,
                     const NetworkDescription& network) {
  for (const std::size_t samples : {1U, 64U}) {
    rows.push_back({fmt::format("predict/{}/samples:{}", name, samples),
                    [=] { return prediction_subject<float>(network, samples); }});
  }
}

}  // namespace

std::vector<Benchmark> workload_benchmarks() {
  std::vector<Benchmark> rows;
  add_steps(rows);
  for (const Workload& convs : {workload("opnorm"), workload("cnn64"), workload("resnet8")}) {
    rows.push_back({"winograd/" + convs.name, [=] { return winograd_against_direct(convs); }});
  }
  for (const char* name : {"lenet", "mlp784", "wide"}) {
    rows.push_back({fmt::format("eight_threads_on_one/{}", name),
                    [=] { return eight_threads_on_one(workload(name)); }});
  }
  for (const int threads : one_thread_and_all()) {
    rows.push_back({fmt::format("fit/lenet/threads:{}", threads),
                    [=] { return fit_against_steps(workload("lenet"), threads); }});
  }
  for (const char* name : {"matexp", "lenet", "photo", "sound"})
    add_small_batches(rows, workload(name));
  for (const Workload& workload : every_workload())
    add_predictions(rows, workload.name, workload.network);
  return rows;
}

}  // namespace kinglet::detail
