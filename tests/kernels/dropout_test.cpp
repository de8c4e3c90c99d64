// Dropout while it is on, which the reference does not cover.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "src/graph/make_plan.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::BatchContext;
using detail::Plan;

constexpr int features = 50;

template <class T>
Values outputs_for_ones(const ExecutorMaker<T>& make, const Plan& plan, std::size_t samples,
                        BatchContext context) {
  const std::vector<T> ones(samples * features, 1);
  std::vector<T> outputs(ones.size());
  detail::Batch<T> batch;
  batch.inputs = ones.data();
  batch.count = samples;
  batch.context = context;
  make(plan, std::nullopt)->forward(nullptr, batch, outputs.data());
  return to_values(outputs);
}

Plan dropout_alone(double probability) {
  return detail::make_plan({{features}, {dropout(probability)}});
}

Values factors(const Plan& plan, std::size_t samples, BatchContext context) {
  return outputs_for_ones(cpu_backends().front().make_double, plan, samples, context);
}

// Within five standard deviations of a fair draw.
void expect_share(std::size_t hits, std::size_t trials, double probability) {
  const auto count = static_cast<double>(trials);
  EXPECT_NEAR(static_cast<double>(hits) / count, probability,
              5 * std::sqrt(probability * (1 - probability) / count));
}

TEST(Dropout, DropsItsShareAndScalesTheRest) {
  for (const double probability : {0.0, 0.01, 0.2, 0.5, 0.9, 1.0}) {
    const Values values = factors(dropout_alone(probability), 2000, {.dropout_key = 3});
    const auto dropped = static_cast<std::size_t>(std::ranges::count(values, 0.0));
    expect_share(dropped, values.size(), probability);
    const auto kept = probability < 1 ? std::ranges::count(values, 1 / (1 - probability)) : 0;
    EXPECT_EQ(dropped + static_cast<std::size_t>(kept), values.size());
  }
}

TEST(Dropout, IsOffWithoutAKey) {
  for (const double probability : {0.5, 1.0}) {
    EXPECT_EQ(factors(dropout_alone(probability), 40, {}), Values(40 * features, 1.0));
  }
}

TEST(Dropout, BitsDependOnNeitherLanesNorThreadsNorPrecision) {
  const Plan plan = dropout_alone(0.5);
  const Values expected = factors(plan, 5001, {.dropout_key = 7});
  for (const int threads : {1, 3}) {
    for (const Backend& backend : cpu_backends(threads)) {
      EXPECT_EQ(outputs_for_ones(backend.make_float, plan, 5001, {.dropout_key = 7}), expected);
      EXPECT_EQ(outputs_for_ones(backend.make_double, plan, 5001, {.dropout_key = 7}), expected);
    }
  }
  EXPECT_EQ(factors(plan, 1, {.dropout_key = 7, .first_sample = 77}),
            row_of(expected, 77, features));
}

TEST(Dropout, KeysLayersSamplesAndFeaturesAreIndependent) {
  const Plan plan = dropout_alone(0.5);
  const Values base = factors(plan, 2000, {.dropout_key = 0});
  const auto expect_unrelated = [&](const Values& other, std::size_t shift) {
    std::size_t same = 0;
    for (std::size_t i = shift; i < base.size(); ++i) same += base[i] == other[i - shift] ? 1U : 0U;
    expect_share(same, base.size() - shift, 0.5);
  };
  for (const std::size_t shift : {0U, 1U, 2U, 16U, 1U * features, 32U * features}) {
    if (shift != 0) expect_unrelated(base, shift);
    expect_unrelated(factors(plan, 2000, {.dropout_key = 1}), shift);
    expect_unrelated(factors(plan, 2000, {.dropout_key = std::uint64_t{1} << 32}), shift);
  }
  const Plan later = detail::make_plan({{features}, {flatten(), dropout(0.5)}});
  expect_unrelated(factors(later, 2000, {.dropout_key = 0}), 0);
}

TEST(Dropout, GradientGoesThroughTheSameBitsAndEachGate) {
  constexpr std::size_t samples = 37;
  const BatchContext context{.dropout_key = 5};
  const Values kept =
      factors(detail::make_plan({{features}, {flatten(), dropout(0.25)}}), samples, context);
  for (const MaybeActivation& activation : every_activation_path()) {
    const Comparison undropped({{features}, {apply(activation), dropout(0.25)}}, squared_error(),
                               samples);
    Values expected = undropped.expected().input_gradient;
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] *= kept[i];
    detail::Batch<double> batch;
    batch.inputs = undropped.inputs().data();
    batch.targets = undropped.expected().output_gradient.data();
    batch.count = samples;
    batch.context = context;
    for (const Backend& backend : cpu_backends()) {
      Values gradient(expected.size());
      backend.make_double(undropped.plan(), std::nullopt)
          ->backward(nullptr, batch, {.input_gradient = gradient.data()});
      // One elementary function and a few products.
      EXPECT_TRUE(all_near(gradient, expected, 16 * 0x1p-52 * largest_magnitude(expected)));
    }
  }
}

}  // namespace
}  // namespace kinglet::test
