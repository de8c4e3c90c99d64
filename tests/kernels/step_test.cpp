// Whole networks and whole steps against the reference.

#include <gtest/gtest.h>

#include <cmath>

#include "src/graph/make_plan.hpp"
#include "src/runtime/cpu/instruction_set.hpp"
#include "src/runtime/cpu/update.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::InstructionSet;

Comparison compare(std::string_view name, std::size_t samples) {
  return {detail::workload(name).network, detail::workload(name).loss, samples};
}

// Its first layer's 6x6x64 outputs once broke another library's mask stores at a batch's tail.
TEST(Steps, OpnormAtEveryTail) {
  const auto batches = sweeps_are_sampled() ? std::vector<std::size_t>{1, 17}
                                            : std::vector<std::size_t>{1, 7, 8, 9, 15, 16, 17, 33};
  std::vector<Backend> backends = cpu_backends(2);
  if (sweeps_are_sampled()) backends = {backends.back()};
  for (const std::size_t samples : batches) compare("opnorm", samples).check(backends);
}

TEST(HeavySteps, EveryWorkload) {
  for (const detail::Workload& workload : detail::workloads()) {
    SCOPED_TRACE(workload.name);
    compare(workload.name, workload.name == "cnn64" ? 2 : 18).check(cpu_backends(2));
  }
}

TEST(Steps, AdamOnShuffledBatches) {
  compare("matexp", 100).check_training(cpu_backends(), 33);
  const detail::NetworkDescription network{
      {1, 8, 8},
      {conv(4, {.kernel = 3, .pad_after = 1}, relu()), max_pool({2, 2}), flatten(), dense(5)}};
  Comparison(network, detail::CrossEntropyPlan{}, 50).check_training(cpu_backends(), 16);
}

TEST(Steps, NoSampleIsLostBetweenThreads) {
  const detail::NetworkDescription network{{100}, {dense(400, hyperbolic()), dense(3)}};
  for (const std::size_t samples : {3U, 5U, 67U}) {
    const Comparison comparison(network, squared_error(), samples);
    comparison.check(cpu_backends(4));
    if (!sweeps_are_sampled()) comparison.check_training(cpu_backends(3), 40);
  }
}

// Past 32 tiles, a slice's gradient is summed in rounds.
TEST(HeavySteps, LongSlices) {
  for (const std::size_t samples : {4096U, 4097U, 9000U}) {
    compare("tiny", samples).check(cpu_backends());
  }
}

TEST(Steps, SpareLanesAddNothingEvenWhereZeroGivesNan) {
  const MaybeActivation logarithm = detail::trace_activation([](auto x) { return log(x * x); });
  Comparison({{3}, {apply(logarithm), dense(2)}}, squared_error(), 5).check(cpu_backends());
}

TEST(Steps, TiesInMaxPoolGoToTheFirst) {
  const detail::Plan plan = detail::make_plan({{1, 6}, {max_pool({3, 3})}});
  const std::vector<float> inputs{1, 5, 5, -INFINITY, -INFINITY, -INFINITY};
  const std::vector<float> output_gradient{2, 3};
  for (const Backend& backend : cpu_backends()) {
    std::vector<float> gradient(6);
    backend.make_float(plan, std::nullopt)
        ->backward(nullptr, {inputs.data(), output_gradient.data(), {}, nullptr, 0, 1},
                   {.input_gradient = gradient.data()});
    EXPECT_EQ(gradient, (std::vector<float>{0, 2, 0, 3, 0, 0})) << backend.name;
  }
}

TEST(Steps, ForwardIgnoresTargets) {
  const detail::Plan plan = detail::make_plan({{1}, {apply(relu())}});
  const float input = 2;
  for (const Backend& backend : cpu_backends()) {
    float output = 0;
    backend.make_float(plan, std::nullopt)
        ->forward(nullptr, {&input, &input, {}, nullptr, 0, 1}, &output);
    EXPECT_EQ(output, 2) << backend.name;
  }
}

TEST(Steps, NanPassesThroughReluAndMaxPoolInAnyLane) {
  const detail::Plan plan = detail::make_plan({{1, 3}, {apply(relu()), max_pool({3, 3})}});
  constexpr std::size_t samples = 35;
  for (const Backend& backend : cpu_backends()) {
    const auto executor = backend.make_float(plan, std::nullopt);
    for (std::size_t place = 0; place < 3 * samples; ++place) {
      std::vector<float> inputs(3 * samples, 1);
      inputs[place] = NAN;
      std::vector<float> outputs(samples);
      executor->forward(nullptr, {inputs.data(), nullptr, {}, nullptr, 0, samples}, outputs.data());
      for (std::size_t sample = 0; sample < samples; ++sample) {
        ASSERT_EQ(std::isnan(outputs[sample]), sample == place / 3) << backend.name << place;
      }
    }
  }
}

TEST(Steps, MomentsNeverBecomeSubnormal) {
  for (const InstructionSet set : detail::supported_instruction_sets()) {
    detail::CpuUpdate<float> update({.set = set});
    detail::OptimizerState<float> state(1);
    detail::AlignedBuffer<float> parameters(1);
    detail::AlignedBuffer<float> gradient(parameters.size(), 1);
    for (int step = 0; step < 2000; ++step) {
      update.apply({1e-3, 0.9, 0.9, 1e-8, 0}, {}, gradient.data(), parameters.data(), state);
      gradient[0] = 0;
      ASSERT_NE(std::fpclassify(state.first_moment[0]), FP_SUBNORMAL) << step;
      ASSERT_NE(std::fpclassify(state.second_moment[0]), FP_SUBNORMAL) << step;
    }
    EXPECT_LT(state.first_moment[0], 1e-36F);
  }
}

TEST(InstructionSets, TheCapPicksTheWidestWithinIt) {
  const std::vector x86{InstructionSet::baseline, InstructionSet::sse4, InstructionSet::avx2};
  EXPECT_EQ(choose_instruction_set(x86, ""), InstructionSet::avx2);
  EXPECT_EQ(choose_instruction_set(x86, "avx512"), InstructionSet::avx2);
  EXPECT_EQ(choose_instruction_set(x86, "SSE4"), InstructionSet::sse4);
  EXPECT_EQ(choose_instruction_set(std::vector{InstructionSet::neon}, "avx2"),
            InstructionSet::neon);
  EXPECT_EQ(error_from([&] { choose_instruction_set(x86, "avx3"); }),
            "KINGLET_ISA is \"avx3\"; use avx512, avx2, sse4, neon or baseline, or leave it unset");
}

}  // namespace
}  // namespace kinglet::test
