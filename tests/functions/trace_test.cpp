#include <gtest/gtest.h>

#include <array>
#include <kinglet/activations.hpp>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using detail::trace_activation;
using detail::Traced;

struct Difference {
  auto operator()(auto prediction, auto target) const { return prediction - target; }
};
struct OnlyFloat {
  float operator()(float x) const { return x; }
};
struct Scaled {
  explicit Scaled(double by) : factor(by) {}
  auto operator()(auto x) const { return factor * x; }
  double factor;
};
struct Tag {};

static_assert(Activation<Identity> && Activation<Relu> && Activation<Tanh> && Activation<Sigmoid>);
static_assert(!Activation<Tag> && !Activation<int> && !Activation<void> && !Activation<OnlyFloat>);
static_assert(!Activation<Difference> && !Activation<Scaled>);
static_assert(ElementwiseLoss<Difference> && !ElementwiseLoss<Relu> && !ElementwiseLoss<Tag>);

TEST(Trace, IsEqualForEqualComputations) {
  const auto with_dead_code = [](auto x) {
    [[maybe_unused]] const auto unused = exp(x) + 7;
    return select(0.0 >= x, 0.0F, x);
  };
  EXPECT_EQ(trace_activation(with_dead_code), trace_activation(Relu{}));
  EXPECT_EQ(trace_activation([](auto&& x) { return 1 * tanh(x); }), trace_activation(Tanh{}));

  const auto shared = [](auto x) {
    const auto second = cos(x);
    const auto first = sin(x);
    return first * first / second;
  };
  EXPECT_EQ(trace_activation(shared),
            trace_activation([](auto x) { return sin(x) * sin(x) / cos(x); }));
  EXPECT_EQ(trace_activation(shared).nodes.size(), 5U);
}

TEST(Trace, DiffersForOtherComputations) {
  // These differ from Relu only at 0 and NaN.
  EXPECT_NE(trace_activation([](auto x) { return select(x > 0, x, 0); }), trace_activation(Relu{}));
  EXPECT_NE(trace_activation([](auto x) { return max(x, 0); }), trace_activation(Relu{}));
  EXPECT_NE(trace_activation(Scaled(2)), trace_activation(Scaled(3)));
}

TEST(Trace, MixesRunTimeFlagsWithConditions) {
  for (const bool flag : {false, true}) {
    const auto f = [flag](auto x) {
      return select(flag && x > 0, 1, 0) + select(x < 0 || flag, 2, 0) + select(flag, 4 * x, x);
    };
    EXPECT_EQ(value_and_derivative(f, 1.0).value, flag ? 7 : 1);
    EXPECT_EQ(value_and_derivative(f, 1.0).derivative, flag ? 4 : 1);
  }
}

TEST(Trace, ComputesWithValuesMadeFromNumbers) {
  const auto f = [](auto x) {
    std::array<decltype(x), 2> terms{};
    terms[1] = 9;
    return terms[0] + sqrt(terms[1]) * x;
  };
  EXPECT_EQ(value_and_derivative(f, 2.0F).value, 6);
}

TEST(Trace, Nests) {
  const auto f = [](auto x) {
    const auto twice = x + x;
    return twice * value_and_derivative(Scaled(5), 1.0).derivative;
  };
  EXPECT_EQ(value_and_derivative(f, 1.0).derivative, 10);
}

TEST(Trace, RunsOnSeveralThreadsAtOnce) {
  std::vector<std::thread> threads;
  for (const double factor : {2.0, 3.0, 4.0, 5.0}) {
    threads.emplace_back([factor] {
      for (int i = 0; i < 200; ++i)
        ASSERT_EQ(value_and_derivative(Scaled(factor), 1.0).value, factor);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Trace, RefusesAValueKeptFromAnEarlierCall) {
  Traced kept;
  const auto f = [&kept](auto x) { return kept += x; };
  EXPECT_EQ(value_and_derivative(f, 1.0).value, 1);
  const std::string cause = "cannot keep values between calls";
  EXPECT_NE(error_from([&] { trace_activation(f); }).find(cause), std::string::npos);
  EXPECT_NE(error_from([&] { exp(kept); }).find(cause), std::string::npos);
  EXPECT_EQ(value_and_derivative(Relu{}, 2.0).value, 2);
}

}  // namespace
}  // namespace kinglet::test
