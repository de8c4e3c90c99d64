// Results that other libraries have got wrong.

#include <algorithm>
#include <array>
#include <cmath>
#include <kinglet/detail/float_mode.hpp>

#include "src/graph/make_plan.hpp"
#include "src/model/make_executor.hpp"
#include "src/training/trainer_state.hpp"
#include "tests/interface/on_device.hpp"
#include "tests/support/known_results.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/zeros.hpp"

namespace kinglet::test {
namespace {

using Results = OnDevice;
using HeavyResults = OnDevice;

TEST_P(Results, AreTheKnownOnes) {
  for (const KnownResult& known : known_results()) {
    const detail::ModelCore<float> model(known.network, Seed{});
    std::ranges::copy(known.parameters, model.parameters().begin());
    detail::BackpropCore<float> backprop(model, on_device_);
    std::vector<float> y(known.y.size(), 7);
    backprop.forward(known.x, y, {});
    expect_known_outputs(known, y);
    if (known.slopes.empty()) continue;
    std::vector<float> slopes(known.x.size(), 7);
    backprop.backward(known.x, std::vector<float>(y.size(), 1), {.input_gradient = slopes});
    EXPECT_EQ(slopes, known.slopes) << known.name;
  }
}

TEST_P(Results, CrossEntropyDoesNotOverflow) {
  Model<Chain<Input<3>>> logits;
  Trainer trainer(logits, CrossEntropy{}, on_device_);
  for (const int label : {0, 1, 2}) {
    EXPECT_FLOAT_EQ(trainer.step({1e8F, 1e8F, 1e8F}, {label}), 1.0986123F);
    EXPECT_FLOAT_EQ(float(trainer.evaluate({1e8F, 1e8F, 1e8F}, {label}).loss), 1.0986123F);
  }
}

// After one step the weight sees only zeros. Its first moment then passes the smallest normal
// number near step 800, and with the second beta2 so does its second.
TEST_P(Results, AdamsMomentsNeverBecomeSubnormal) {
  const std::uint64_t callers_mode = detail::read_mode();
  for (const double beta2 : {0.999, 0.9}) {
    Model<Chain<Input<1>, Dense<1>>> model;
    Trainer trainer(model, MeanSquaredError{}, Adam{.beta2 = beta2}, on_device_);
    const auto& state = detail::Access::core(trainer).state("test").optimizer;
    trainer.step({1}, {5});
    ASSERT_NE(state.first_moment[0], 0);
    while (state.steps <= 2000) {
      trainer.fit({0}, {5}, {.epochs = 50});
      ASSERT_NE(std::fpclassify(state.first_moment[0]), FP_SUBNORMAL) << state.steps;
      ASSERT_NE(std::fpclassify(state.second_moment[0]), FP_SUBNORMAL) << state.steps;
    }
    EXPECT_LT(std::abs(state.first_moment[0]), 1e-36F);
  }
  EXPECT_EQ(detail::read_mode(), callers_mode);
}

template <class Net>
void expect_copies_to_equal_one(ExecutionOptions options) {
  const std::vector<float> sample = noise(Net::input_size);
  const std::vector<float> target = noise(Net::output_size, 7);
  std::vector<float> x;
  std::vector<float> y;
  for (int i = 0; i < 1'000'000; ++i) {
    x.insert(x.end(), sample.begin(), sample.end());
    y.insert(y.end(), target.begin(), target.end());
  }
  Model<Net> model;
  Trainer trainer(model, MeanSquaredError{}, options);
  std::vector<float> one(Net::parameter_count);
  std::vector<float> many(Net::parameter_count);
  EXPECT_NEAR(trainer.gradient(x, y, many) / trainer.gradient(sample, target, one), 1, 1e-5);
  EXPECT_LE(relative_error(many, one), 1e-5);
}

TEST_P(HeavyResults, AMillionCopiesEqualOneSample) {
  expect_copies_to_equal_one<Chain<Input<1>, Dense<1>>>(on_device_);
  if (GetParam() != Device::cpu) return;  // the stand-ins would take minutes
  for (const int threads : {1, 2}) expect_copies_to_equal_one<Small>({.threads = threads});
}

TEST_P(HeavyResults, ABatchComesFromRowsBeyondTwoToThe32) {
  constexpr std::size_t far = (std::size_t{1} << 32) + 5;
  const Zeros x(far + 2);
  const Zeros y(far + 2);
  x.values[far] = 3;
  x.values[far + 1] = 5;
  y.values[far + 1] = 1;
  const detail::Plan plan = detail::make_plan(detail::describe<Chain<Input<1>, Dense<1>>>());
  const auto executor = detail::make_executor<float>(plan, squared_error(), {.device = GetParam()});
  const detail::AlignedBuffer<float> identity{1, 0};
  const std::size_t order[] = {far + 1, far};
  for (const bool is_shuffled : {false, true}) {
    detail::Batch<float> batch{x.values.data(), y.values.data(), {}, nullptr, far, 2};
    if (is_shuffled) batch = {x.values.data(), y.values.data(), {}, order, 0, 2};
    std::vector<float> gradient(2);
    EXPECT_EQ(executor->gradient(identity.data(), batch, gradient.data()), (9 + 16) / 2.0);
    EXPECT_THAT(gradient, testing::ElementsAre(3 * 3 + 4 * 5, 3 + 4));
  }
}

using RungeKuttaNet = Chain<Input<2>, Dense<5, Tanh>, Dense<2>>;

// One classical Runge-Kutta step of length 1 along the network, with the sum of the result as loss.
template <class T>
class RungeKutta {
 public:
  using State = std::array<T, 2>;

  RungeKutta(const Model<RungeKuttaNet, T>& model, ExecutionOptions options)
      : backprop_(model, options) {}

  T forward() {
    T sum = start[0] + start[1];
    State slope{};
    for (std::size_t i = 0; i < 4; ++i) {
      points_[i] = {start[0] + reach[i] * slope[0], start[1] + reach[i] * slope[1]};
      backprop_.forward(points_[i], slope);
      sum += weight[i] * (slope[0] + slope[1]);
    }
    return sum;
  }

  void backward(std::span<T> gradient) {
    State carried{};
    for (std::size_t i = 4; i-- > 0;) {
      State at_point{};
      backprop_.backward(
          points_[i], {weight[i] + carried[0], weight[i] + carried[1]},
          {.parameter_gradient = gradient, .input_gradient = at_point, .accumulate = true});
      carried = {reach[i] * at_point[0], reach[i] * at_point[1]};
    }
  }

 private:
  static constexpr State start{0.375, -0.75};
  static constexpr T reach[] = {0, 0.5, 0.5, 1};
  static constexpr T weight[] = {T{1} / 6, T{1} / 3, T{1} / 3, T{1} / 6};
  Backprop<RungeKuttaNet, T> backprop_;
  std::array<State, 4> points_{};
};

template <class T>
void expect_finite_differences(ExecutionOptions options, double tolerance) {
  Model<RungeKuttaNet, T> model;
  RungeKutta<T> solver(model, options);
  std::vector<T> gradient(RungeKuttaNet::parameter_count);
  solver.forward();
  solver.backward(gradient);

  Model<RungeKuttaNet, double> exact;
  std::ranges::copy(model.parameters(), exact.parameters().begin());
  RungeKutta<double> exact_solver(exact, {});
  constexpr double h = 1e-5;  // the error is of the order of h^2 + epsilon / h, about 1e-10
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    double& parameter = exact.parameters()[i];
    parameter += h;
    const double above = exact_solver.forward();
    parameter -= 2 * h;
    const double below = exact_solver.forward();
    parameter += h;
    EXPECT_NEAR(gradient[i], (above - below) / (2 * h), tolerance) << i;
  }
}

TEST_P(Results, BackpropAccumulatesThroughARungeKuttaStep) {
  expect_finite_differences<float>(on_device_, reordering);
  if (GetParam() != Device::metal) expect_finite_differences<double>(on_device_, 1e-9);
}

KINGLET_ON_TESTED_DEVICES(Results);
KINGLET_ON_TESTED_DEVICES(HeavyResults);

}  // namespace
}  // namespace kinglet::test
