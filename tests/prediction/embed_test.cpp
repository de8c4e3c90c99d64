// Each build of kinglet::embed against the reference, in one program with the library.

#include <cmath>

#include "src/runtime/cpu/instruction_set.hpp"
#include "tests/prediction/embed/cases.hpp"
#include "tests/support/expected.hpp"
#include "tests/support/streams.hpp"

namespace kinglet::test {
namespace {

using detail::InstructionSet;

struct Target {
  const char* name;
  const EmbedBuild* build;
  InstructionSet needs;
  int least_lanes;
  bool has_fast_math;
};

class Embed : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    const auto sets = detail::supported_instruction_sets();
    if (GetParam().needs != InstructionSet::baseline &&
        std::ranges::find(sets, GetParam().needs) == sets.end()) {
      GTEST_SKIP() << "this processor lacks the instructions";
    }
    ASSERT_GE(build.float_lanes, GetParam().least_lanes);
    ASSERT_EQ(build.has_fast_math, GetParam().has_fast_math);
  }

  const EmbedBuild& build = *GetParam().build;
};

template <class T>
void check_network(const detail::NetworkDescription& network, Embedded<T> run) {
  const Expected expected(network, 5);
  const std::vector stored = converted<T>(expected.stored);
  std::vector<T> all;
  for (std::size_t i = 0; i < 5; ++i) {
    std::vector x = converted<T>(row_of(expected.inputs, i, expected.inputs.size() / 5));
    std::vector<T> y(expected.outputs.size() / 5);
    ASSERT_TRUE(run(stored.data(), x.data(), y.data()));
    all.insert(all.end(), y.begin(), y.end());
    x[0] = std::numeric_limits<T>::quiet_NaN();
    run(stored.data(), x.data(), y.data());
    EXPECT_TRUE(std::isnan(y[0]));
  }
  EXPECT_TRUE(expected.matches(all));
}

TEST_P(Embed, EveryLayer) {
  const std::vector networks = describe_all(Networks{});
  for (std::size_t i = 0; i < networks.size(); ++i) {
    SCOPED_TRACE(i);
    check_network(networks[i], build.networks.at(i));
  }
  check_network(detail::describe<Flat>(), build.double_flat);
  check_network(detail::describe<ImageBranches>(), build.double_branches);
}

TEST_P(Embed, ConstantWeightsOnAnyNumberOfSamples) {
  const std::vector networks = describe_all(ConstantNetworks{});
  for (std::size_t i = 0; i < networks.size(); ++i) {
    const auto [stored, run] = build.constant_networks.at(i);
    constexpr std::size_t most = 70;
    const Expected expected(networks[i], most, Values(stored.begin(), stored.end()));
    const std::size_t inputs = expected.inputs.size() / most;
    const std::size_t outputs = expected.outputs.size() / most;
    for (std::size_t samples = 1; samples <= most; ++samples) {
      SCOPED_TRACE(::testing::Message() << "network " << i << ", samples: " << samples);
      std::vector x = converted<float>(expected.inputs, samples * inputs);
      std::vector<float> y(samples * outputs);
      ASSERT_TRUE(run(x, y));
      EXPECT_TRUE(expected.matches(y));
      // A NaN reaches its own sample, and no other.
      x[x.size() - inputs] = std::numeric_limits<float>::quiet_NaN();
      ASSERT_TRUE(run(x, y));
      EXPECT_TRUE(std::isnan(y.back()));
      y.resize(y.size() - outputs);
      EXPECT_TRUE(expected.matches(y));
    }
  }
}

TEST_P(Embed, Streams) {
  const Expected expected(detail::describe<Streamed>(), 1);
  const std::vector x = converted<float>(transposed(expected.inputs, 2));
  for (const std::size_t frames : {1U, 25U, 150U}) {
    std::vector<float> y(expected.outputs.size());
    ASSERT_TRUE(build.stream(converted<float>(expected.stored).data(), x, y, frames));
    EXPECT_TRUE(expected.matches(transposed(y, 150))) << frames;
  }
}

// Where regrouped sums, approximate quotients or ignored NaNs would show.
template <class T>
void check_function(const detail::Expression& function, Embedded<T> run) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> x{0, 1, -1, 88.5, -87, 1000, -1000};
  x.insert(x.end(), {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
  for (T size = T(1e-9); x.size() < function_inputs; size *= T(-1.07)) x.push_back(size);
  std::vector<T> y(x.size());
  ASSERT_TRUE(run(x.data(), x.data(), y.data()));
  for (std::size_t i = 0; i < x.size(); ++i) {
    Margin margin;
    const auto exact = static_cast<T>(reference_function(function, {x[i]}, 0, margin).value);
    // The loosest bound in kernels/math/ is 7 ulp, and the reference adds one.
    const T tolerance = 8 * Limits::epsilon() * std::abs(exact) + Limits::min();
    EXPECT_TRUE(std::isnan(exact)   ? std::isnan(y[i])
                : std::isinf(exact) ? y[i] == exact
                                    : std::abs(y[i] - exact) <= tolerance)
        << "at " << x[i] << " it is " << y[i] << ", not " << exact;
  }
}

TEST_P(Embed, EveryFunction) {
  const std::vector networks = describe_all(Functions{});
  for (std::size_t i = 0; i < networks.size(); ++i) {
    SCOPED_TRACE(i);
    const detail::Expression& function = *networks[i].layers.at(0).activation;
    check_function(function, build.functions.at(i));
    check_function(function, build.double_functions.at(i));
  }
}

TEST_P(Embed, GivesTheKnownResults) {
  for (std::size_t index = 0; const KnownResult& known : known_results()) {
    const Embedded<float> run = build.known_networks.at(index++);
    const auto inputs = static_cast<std::size_t>(known.network.input.size());
    const std::size_t samples = known.x.size() / inputs;
    const float* const stored = known.parameters.empty() ? known.x.data() : known.parameters.data();
    std::vector<float> y(known.y.size(), 7);
    for (std::size_t i = 0; i < samples; ++i) {
      ASSERT_TRUE(run(stored, &known.x[i * inputs], &y[i * y.size() / samples]));
    }
    expect_known_outputs(known, y);
  }
}

const Target targets[] = {{"plain", &plain_build, InstructionSet::baseline, 4, false},
                          {"fast_math", &fast_math_build, InstructionSet::baseline, 4, true},
                          {"standard", &standard_build, InstructionSet::baseline, 1, false},
#if defined(__x86_64__)
                          {"avx2", &avx2_build, InstructionSet::avx2, 8, true},
                          {"avx512", &avx512_build, InstructionSet::avx512, 16, false}
#endif
};

INSTANTIATE_TEST_SUITE_P(, Embed, ::testing::ValuesIn(targets),
                         [](const auto& target) { return target.param.name; });

}  // namespace
}  // namespace kinglet::test
