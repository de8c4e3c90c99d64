// Lstm and Gru against the reference, and what the length of a sequence costs.

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "src/graph/make_plan.hpp"
#include "src/model/layer_parameters.hpp"
#include "src/runtime/gpu/source.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::RecurrentSpec;

class Recurrent : public testing::TestWithParam<bool> {
 protected:
  static detail::LayerDescription layer(RecurrentSpec spec) {
    if (GetParam()) return {detail::LstmSpec{spec}};
    return {detail::GruSpec{spec}};
  }
  static void check(const detail::NetworkDescription& network, std::size_t samples = 5,
                    int threads = 1) {
    Comparison(network, squared_error(), samples).check(cpu_backends(threads));
  }
  static detail::Schedule schedule(int steps, detail::Passes passes, detail::Machine machine,
                                   bool gives_last_step = false) {
    return make_schedule(detail::make_plan({{1, steps}, {layer({40, false, gives_last_step})}}),
                         squared_error(), passes, machine);
  }
};

INSTANTIATE_TEST_SUITE_P(, Recurrent, testing::Bool(),
                         [](const auto& test) { return test.param ? "Lstm" : "Gru"; });

TEST_P(Recurrent, EachSetOfOptions) {
  for (unsigned options = 0; options < 8; ++options) {
    SCOPED_TRACE(options);
    const RecurrentSpec spec{3, (options & 1U) != 0, (options & 2U) != 0, (options & 4U) != 0};
    for (const int steps : {1, 2, 6}) check({{2, steps}, {layer(spec)}});
  }
}

TEST_P(Recurrent, EachRemainderOfARegisterBlock) {
  for (int size = 1; size <= 13; ++size) {
    SCOPED_TRACE(size);
    check({{size + 1, 2}, {layer({size, true})}}, 3);
  }
  check({{70, 2}, {layer({67})}}, 2);  // the transposing kernel takes some of the columns
}

// Threads share the halves of one panel, then several panels, and then take slices of the batch.
TEST_P(Recurrent, OnSeveralThreads) {
  for (const std::size_t samples : {1U, 33U, 64U, 130U, 600U}) {
    SCOPED_TRACE(samples);
    check({{2, samples < 100 ? 20 : 3}, {layer({2, true, false, true})}}, samples, 4);
  }
}

// Here the Convs give their planes a gap, and the weights' gradient is summed in many parts.
TEST_P(Recurrent, BetweenConvsOnALongSignal) {
  check({{1, 64}, {conv(9, {}, relu()), layer({9}), conv(1, {})}}, 2);
  check({{1, 700}, {layer({2}), slice(100, 700, 1)}}, 2);
}

TEST_P(Recurrent, TrainsWithEitherLayerFrozen) {
  const Comparison comparison({{2, 4}, {layer({3, true}), layer({2, true, true, true})}},
                              squared_error(), 11);
  comparison.check_training(cpu_backends(), 4);
  for (const int frozen : {1, 2}) {
    const auto [begin, end] = detail::parameter_bounds("test", comparison.plan(), frozen, frozen);
    comparison.check_training(cpu_backends(), 4, {begin, end});
  }
}

TEST_P(Recurrent, SaturatesAndKeepsANanToItsSampleAndItsFuture) {
  const detail::Plan plan = detail::make_plan({{1, 3}, {layer({1})}});
  const std::vector<float> ones(plan.parameter_count, 1);
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector<float> x{infinity, 1e30F, -infinity, infinity, std::nanf(""), 0};
  // An Lstm counts up with its gates open, and a Gru keeps its zero until they close.
  const Values expected =
      GetParam() ? Values{std::tanh(1), std::tanh(2), 0, std::tanh(1)} : Values{0, 0, -1, 0};
  detail::Batch<float> batch;
  batch.inputs = x.data();
  batch.count = 2;
  for (const Backend& backend : cpu_backends()) {
    std::vector<float> y(x.size());
    backend.make_float(plan, std::nullopt)->forward(ones.data(), batch, y.data());
    EXPECT_TRUE(all_near(to_values(y, 4), expected, 1e-6));
    EXPECT_TRUE(std::isnan(y[4]) && std::isnan(y[5]));
  }
}

TEST_P(Recurrent, ALongerSequenceTakesTheSameLaunchesAndMemoryInProportion) {
  for (const detail::Machine& machine : {{16, 4, 6, 6, 2, 4}, detail::gpu_machine(4, 64)}) {
    const detail::Schedule shorter = schedule(2048, detail::training_passes, machine, true);
    const detail::Schedule longer = schedule(20480, detail::training_passes, machine, true);
    EXPECT_EQ(longer.launches.size(), shorter.launches.size());
    EXPECT_LE(longer.panel_values, 10 * shorter.panel_values);
    EXPECT_LE(longer.tables.size(), 10 * shorter.tables.size());
    // Four gates, the state, and the input twice. The gates' gradient takes their place.
    EXPECT_LT(longer.panel_values / machine.panel_width(), 20480 * (GetParam() ? 245 : 205));

    const detail::Schedule forward = schedule(20480, {}, machine, true);
    EXPECT_LT(forward.panel_values / machine.panel_width(), 20480 + 400);
    EXPECT_EQ(forward.tables, schedule(2048, {}, machine, true).tables);
  }
}

}  // namespace
}  // namespace kinglet::test
