// Converted headers, against a Predictor on the same instruction set. A row's time is for one
// sample, on a thread that already flushes subnormals.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "bench/benchmarks.hpp"
#include "bench/header_networks.hpp"
#include "src/base/fail.hpp"
#include "src/graph/make_plan.hpp"
#include "src/prediction/inference.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/peak.hpp"
#include "src/profile/subjects.hpp"

namespace kinglet::detail {
namespace {

constexpr std::size_t header_samples = 64;

const HeaderBuild* header_build(InstructionSet set) {
#if defined(__x86_64__)
  if (set == InstructionSet::avx2) return &headers_avx2;
  if (set == InstructionSet::avx512) return &headers_avx512;
#else
  if (set == InstructionSet::neon) return &headers_neon;
#endif
  return nullptr;
}

TimedCalls for_each_sample(const TimedCalls& batches) {
  return [=](std::size_t count) {
    const std::size_t calls = (count + header_samples - 1) / header_samples;
    const KernelMode mode;
    return batches(calls) * static_cast<double>(count) /
           static_cast<double>(calls * header_samples);
  };
}

Subject header_subject(const NetworkDescription& network, const HeaderCalls& header,
                       InstructionSet set, bool is_one_by_one) {
  const Plan plan = make_plan(network);
  const std::vector x = SyntheticProblem<float>(plan, CrossEntropyPlan{}, header_samples).inputs;
  const auto inputs = static_cast<std::size_t>(plan.input_size);
  const auto outputs = static_cast<std::size_t>(plan.output_size);
  const auto y = std::make_shared<std::vector<float>>(header_samples * outputs);
  const auto predictor = std::make_shared<Inference<float>>(plan, header.stored.data(), set);
  const TimedCalls rival = timed([=] {
    if (!is_one_by_one) return predictor->run(x.data(), y->data(), header_samples);
    for (std::size_t i = 0; i < header_samples; ++i) {
      predictor->run_one(&x[i * inputs], &(*y)[i * outputs]);
    }
  });
  const TimedCalls calls =
      timed([=, call = is_one_by_one ? header.one_by_one : header.all_at_once] { call(x, *y); });
  rival(1);
  const std::vector expected(y->begin(), y->end());
  std::ranges::fill(*y, NAN);
  calls(1);
  if (!std::ranges::equal(*y, expected, [](float a, float b) { return std::abs(a - b) < 1e-4F; })) {
    fail("the header and a Predictor differ in their results");
  }
  return against({.calls = for_each_sample(calls),
                  .flops = forward_flops(plan),
                  .peak = [=] { return measure_peak(set, 1); }},
                 {for_each_sample(rival)}, "a Predictor");
}

}  // namespace

std::vector<Benchmark> header_benchmarks() {
  const auto networks = std::apply(
      []<class... Nets>(Nets... /*networks*/) { return std::array{describe<Nets>()...}; },
      HeaderNetworks());
  std::vector<Benchmark> rows;
  for (const InstructionSet set : allowed_instruction_sets()) {
    const HeaderBuild* const build = header_build(set);
    for (std::size_t i = 0; build != nullptr && i < build->size(); ++i) {
      for (const std::size_t samples : {std::size_t{1}, header_samples}) {
        rows.push_back(
            {fmt::format("header/{}/{}/samples:{}", name_of(set), header_names[i], samples),
             [=] { return header_subject(networks[i], (*build)[i], set, samples == 1); }});
      }
    }
  }
  return rows;
}

}  // namespace kinglet::detail
