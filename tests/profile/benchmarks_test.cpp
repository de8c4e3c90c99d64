#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <kinglet/detail/network_benchmarks.hpp>
#include <string>
#include <vector>

#include "src/cli/networks/workloads.hpp"
#include "src/graph/make_plan.hpp"
#include "src/profile/passes.hpp"
#include "src/profile/subjects.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::detail {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

const NetworkDescription& two_layers() {
  static const NetworkDescription network{{3}, {{DenseSpec{4}}, {DenseSpec{2}}}};
  return network;
}

// Takes the given time a call, but three times as long in two of each three repeats.
TimedCalls disturbed(double seconds) {
  return [=, repeat = 0](std::size_t calls) mutable {
    return seconds * static_cast<double>(calls) * (++repeat % 3 == 0 ? 1 : 3);
  };
}

TEST(Measurement, KeepsTheLeastTimeAndTheHighestPeak) {
  Measurement measurement({.calls = disturbed(1e-6),
                           .flops = 2e4,
                           .peak = [peak = 9e10]() mutable { return peak -= 1e10; },
                           .rival = disturbed(4e-6)});
  measurement.repeat();
  EXPECT_GT(measurement.calls_in_repeat(), 1U);
  EXPECT_DOUBLE_EQ(measurement.seconds(), 1e-6);
  EXPECT_THAT(measurement.counters(),
              ElementsAre(Pair("GFLOP/s", DoubleEq(20)), Pair("peak", DoubleEq(80)),
                          Pair("%_of_peak", DoubleEq(25)), Pair("ratio", DoubleEq(0.25))));
}

TEST(Measurement, CountsBytesWhereThereAreNoFlops) {
  const Measurement measurement({.calls = disturbed(1), .bytes = 2e9, .peak = [] { return 4e9; }});
  EXPECT_THAT(measurement.counters(),
              ElementsAre(Pair("GB/s", 2), Pair("peak", 4), Pair("%_of_peak", 50)));
}

TEST(NetworkBenchmarks, CoverEachPassOnEachInstructionSet) {
  std::vector<std::pair<std::string, double>> expected;
  for (const InstructionSet set : allowed_instruction_sets()) {
    for (const auto& [pass, flops] : {std::pair{"layout", 0},
                                      {"layer:1/forward", 24},
                                      {"layer:2/forward", 16},
                                      {"loss", 0},
                                      {"layer:2/weight_gradient", 16},
                                      {"layer:2/input_gradient", 16},
                                      {"layer:1/weight_gradient", 24},
                                      {"gradient_sum", 0},
                                      {"gradient_norm", 0},
                                      {"update", 0}}) {
      expected.emplace_back(fmt::format("net/{}/{}", name_of(set), pass), 5 * flops);
    }
  }
  expected.insert(expected.end(), {{"net/step/threads:1", 5 * 96},
                                   {"net/step/threads:3", 5 * 96},
                                   {"net/predict/samples:1", 40}});

  std::vector<std::pair<std::string, double>> found;
  for (const Benchmark& row : network_benchmarks<float>("net", two_layers(), CrossEntropyPlan{},
                                                        {.batch_size = 5, .threads = 3})) {
    const Subject subject = row.prepare();
    subject.calls(2);
    found.emplace_back(row.name, subject.flops);
  }
  EXPECT_EQ(found, expected);
}

TEST(NetworkBenchmarks, RefuseBadOptions) {
  const auto error = [](BenchmarkOptions options) {
    return test::error_from(
        [=] { network_benchmarks<float>("net", two_layers(), CrossEntropyPlan{}, options); });
  };
  EXPECT_THAT(error({.batch_size = 0}), HasSubstr("the batch size is 0"));
  EXPECT_THAT(error({.batch_size = 1LL << 40}), HasSubstr("must be from 1 to"));
  EXPECT_THAT(error({.threads = -1}), HasSubstr("threads is -1"));
}

// Shares of peak rest on this count, which is made from the plan; a row's is from its launches.
TEST(StepFlops, AreThoseOfTheLaunches) {
  for (const Workload& sampler : layer_samplers()) {
    const Subject all = pass_subject<float>(sampler, chosen_instruction_set(),
                                            [](const StepPart& /*part*/) { return true; },
                                            {.in_step = true, .first_input_gradient = false});
    EXPECT_EQ(all.flops, step_flops(make_plan(sampler.network)) * 37) << sampler.name;
  }
}

TEST(StepFlops, OfLenet) {
  const int first = 25 * 6 * 24 * 24;
  const int others = 150 * 16 * 8 * 8 + 256 * 120 + 120 * 84 + 84 * 10;
  EXPECT_EQ(step_flops(make_plan(workload("lenet").network)), 2 * (2 * first + 3 * others));
}

}  // namespace
}  // namespace kinglet::detail
