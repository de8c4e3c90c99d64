// Samples that fill several lanes, against the reference and against whole samples.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <kinglet/kinglet.hpp>

#include "src/graph/make_plan.hpp"
#include "src/runtime/cpu/kernel_table.hpp"
#include "src/runtime/cpu/variant.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::NetworkDescription;
using detail::Plan;

detail::Schedule schedule_of(const Plan& plan, std::size_t samples, int strips = 0) {
  const std::optional loss = squared_error();
  const detail::CpuOptions options{.set = detail::chosen_instruction_set(), .strips = strips};
  const detail::Variant variant =
      detail::VariantChooser<float>(plan, loss, options).choose(detail::training_passes, samples);
  return make_schedule(plan, loss, variant.passes, detail::machine_of<float>(variant));
}

// Each network keeps its strips to the end, or joins them, as `stays` says.
void check_strips(const NetworkDescription& network, bool stays,
                  const detail::LossPlan& loss = squared_error()) {
  const Comparison comparison(network, loss, 3);
  const detail::Schedule schedule = schedule_of(comparison.plan(), 3, 2);
  EXPECT_EQ(schedule.lanes_each, 2);
  EXPECT_EQ(schedule.output_strips.count(), stays ? 2 : 1);
  for (const int strips : {2, 8, 64}) comparison.check(cpu_backends(strips == 8 ? 3 : 1, strips));
}

TEST(Strips, TakeAnyWindow) {
  check_strips({{2, 17, 23}, {conv(3, {3, 1, 1, 1, 1}, relu()), max_pool({2, 2}), conv(2, {3})}},
               true);
  check_strips(
      {{2, 200}, {conv(4, {5, 2, 3, 7, 0}, hyperbolic(), 2), max_pool({3, 2, 2, 1, 1}, true)}},
      true);
  check_strips({{1, 130}, {conv(2, {3}), avg_pool({40, 1, 1, 9, 9}), max_pool({19, 1})}}, true);
  check_strips({{2, 19, 16}, {conv(3, {1, 2}), avg_pool({3, 1, 1, 1, 1}, false, false)}}, false);
}

TEST(Strips, JoinForWhatNeedsTheWholeSample) {
  check_strips({{1, 18, 15}, {conv(2, {3}, relu()), flatten(), dense(4, relu()), dense(3)}}, false,
               detail::CrossEntropyPlan{});
  check_strips({{2, 21, 17}, {conv(3, {3}, swish()), {GlobalAvgPool::spec}, dense(2)}}, false);
  check_strips({{2, 150}, {conv(3, {3}), {ReduceMax<1>::spec}}}, false);
  check_strips({{2, 9, 17}, {conv(3, {3}), {ReduceMax<1, 2>::spec}}}, false);
  check_strips({{2, 70}, {conv(3, {3}), {LayerNorm::spec}, conv(2, {3})}}, false);
}

TEST(Strips, GoThroughBranchesAndBackUp) {
  const auto gate = block({{ReduceMean<1, 2>::spec}, conv(4, {}, logistic())});
  check_strips({{2, 18, 16},
                {conv(4, {3, 1, 1, 1, 1}),
                 {PRelu::spec},
                 multiply({block({}), gate}),
                 keep("skip"),
                 max_pool({2, 2}),
                 {ConvTranspose<2, 4, Stride<2>, Pad<1>>::spec},
                 concat({block({}), block({recall("skip"), slice(1, 3)})}),
                 {Upsample<2>::spec},
                 {Softmax::spec}}},
               true);
  check_strips({{1, 140}, {residual({conv(1, {3, 1, 4, 8, 0}, hyperbolic())}), slice(33, 140, 1)}},
               true, detail::ElementwiseLossPlan{detail::trace_loss(BinaryCrossEntropy{}), true});
}

TEST(Strips, BatchNormCountsEachPositionOnce) {
  const NetworkDescription network{
      {2, 19, 13}, {conv(3, {3}), batch_norm(hyperbolic()), {GlobalAvgPool::spec}, batch_norm()}};
  check_strips(network, false);
  const Comparison comparison(network, squared_error(), 9);
  for (const int strips : {2, 16}) comparison.check_training(cpu_backends(2, strips), 5);
}

// The loss, then the gradient, with Dropout on and each sample weighted.
Values gradient_in(int strips, const Plan& plan, const detail::SyntheticProblem<double>& data) {
  const Values weights{1, 0, 2.5};
  detail::Batch<double> batch = data.batch();
  batch.weights = weights.data();
  batch.context = {.total_weight = 3.5, .dropout_key = 5, .first_sample = 7};
  Values results(1 + plan.parameter_count);
  results[0] = cpu_backends(1, strips)
                   .back()
                   .make_double(plan, squared_error())
                   ->gradient(data.parameters.data(), batch, &results[1]);
  return results;
}

void expect_as_whole(const Plan& plan, const detail::SyntheticProblem<double>& data) {
  const Values whole = gradient_in(1, plan, data);
  for (const int strips : {2, 8}) {
    EXPECT_TRUE(all_near(gradient_in(strips, plan, data), whole, 1e-12 * largest_magnitude(whole)));
  }
}

TEST(Strips, DropTheSameValuesAsWholeSamples) {
  const Plan plan = detail::make_plan(
      {{2, 11, 13}, {conv(3, {3}), dropout(0.4), flatten(), dense(9), dropout(0.3), dense(2)}});
  expect_as_whole(plan, {plan, squared_error(), 3});
}

TEST(Strips, SparePositionsMakeNoNanOfAFunctionThatHasNoneAtZero) {
  detail::LayerDescription scale =
      conv(2, {}, detail::trace_activation([](auto x) { return log(x * x); }));
  std::get<detail::ConvSpec>(scale.spec).has_bias = false;
  const Plan plan = detail::make_plan({{1, 37}, {scale, conv(2, {})}});
  expect_as_whole(plan, {plan, squared_error(), 3});
}

std::size_t values_for_one(const Plan& plan) {
  const detail::Schedule schedule = schedule_of(plan, 1);
  // A value is as large as 32 bits of masks. Without vectors, each of those takes a byte.
  const int lanes = detail::kernel_table<float>(detail::chosen_instruction_set()).machine.lanes;
  return std::size_t(schedule.panel_values + schedule.panel_mask_bytes / (lanes == 1 ? 32 : 4)) +
         schedule.tables.size() + schedule.constants.size();
}

TEST(Strips, MemoryFollowsTheBatchAndNotThePanelOrAWindow) {
  EXPECT_LT(values_for_one(detail::make_plan(detail::workload("photo").network)),
            4 * 16 * 224 * 224);
  for (const auto& pool : {avg_pool({4000, 1}), max_pool({4000, 1})}) {
    EXPECT_LT(values_for_one(detail::make_plan({{1, 48000}, {conv(4, {3}), pool}})), 5'000'000);
  }
  EXPECT_EQ(schedule_of(detail::make_plan(detail::workload("opnorm").network), 10'000).lanes_each,
            1);
}

}  // namespace
}  // namespace kinglet::test
