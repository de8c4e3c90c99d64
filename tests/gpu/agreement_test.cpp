// The GPUs against the reference and against the CPU, through the real drivers and generated
// source.

#include <gtest/gtest.h>

#include <cmath>
#include <kinglet/kinglet.hpp>

#include "src/cli/networks/loss_samplers.hpp"
#include "src/graph/make_plan.hpp"
#include "src/runtime/gpu/gpu_executor.hpp"
#include "src/runtime/gpu/source.hpp"
#include "tests/gpu/each_gpu.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

constexpr double float_epsilon = std::numeric_limits<float>::epsilon();

class Agreement : public OnEachGpu {
 protected:
  template <class T>
  static ExecutorMaker<T> maker() {
    return [](const detail::Plan& plan, const std::optional<detail::LossPlan>& loss) {
      return detail::make_gpu_executor<T>(plan, loss, GetParam());
    };
  }

  static std::vector<Backend> backends(bool with_double) {
    return {{std::string(detail::name_of(GetParam())), maker<float>(),
             with_double && GetParam() == Device::cuda ? maker<double>() : nullptr}};
  }

  // The output and its derivative, for a network of one activation.
  template <class Function>
  static std::pair<Values, Values> run_activation(const std::vector<float>& x, Device device) {
    Model<Chain<Input<1>, Apply<Function>>> model;
    Backprop backprop(model, {.device = device});
    std::vector<float> y(x.size());
    std::vector<float> slopes(x.size());
    backprop.forward(x, y);
    backprop.backward(x, std::vector<float>(x.size(), 1), {.input_gradient = slopes});
    return {to_values(y), to_values(slopes)};
  }
};

TEST_P(Agreement, EveryKindOfLayerAroundAWarpsWidth) {
  for (const detail::Workload& sampler : detail::layer_samplers()) {
    for (const std::size_t samples : {1U, 31U, 32U, 33U, 100U}) {
      SCOPED_TRACE(sampler.name + ", " + std::to_string(samples));
      Comparison(sampler.network, sampler.loss, samples).check(backends(samples == 33));
    }
  }
}

TEST_P(Agreement, WeightsAfterSeveralSteps) {
  for (const detail::Workload& sampler : detail::layer_samplers()) {
    for (const std::size_t batch : {1U, 31U, 32U, 33U, 100U}) {
      SCOPED_TRACE(sampler.name + ", " + std::to_string(batch));
      Comparison(sampler.network, sampler.loss, 2 * batch + 1)
          .check_training(backends(batch == 33), batch);
    }
  }
}

TEST_P(Agreement, EveryKindOfLoss) {
  for (const detail::Workload& sampler : detail::loss_samplers()) {
    SCOPED_TRACE(sampler.name);
    const Comparison comparison(sampler.network, sampler.loss, 67);
    comparison.check(backends(false));
    comparison.check_training(backends(true), 33);
  }
}

// Dropout's bits, the weights and the schedule all reach the device through its queue.
TEST_P(Agreement, FitWithDropoutAndEveryOption) {
  const auto fitted_on = [](Device device) {
    Model<Chain<Input<3>, Dense<8, Tanh>, Dropout<0.5>, Dense<3>>> model;
    std::vector<int> labels(70);
    std::vector<float> weights(70);
    for (std::size_t i = 0; i < 70; ++i) {
      labels[i] = static_cast<int>(i % 3);
      weights[i] = static_cast<float>(i % 4);
    }
    const std::vector<float> x = wave(3 * 70);
    Trainer trainer(model, CrossEntropy{.label_smoothing = 0.1, .class_weights = {1, 2, 3}},
                    Sgd{.learning_rate = 0.5, .momentum = 0.5, .schedule = {.warmup_steps = 4}},
                    {.device = device});
    const History history = trainer.fit(
        x, labels, {.epochs = 2, .batch_size = 33, .weights = weights, .validation = {x, labels}});
    Values results = to_values(model.parameters());
    results.push_back(history.epochs.back().validation_loss);
    return results;
  };
  EXPECT_TRUE(all_near(fitted_on(GetParam()), fitted_on(Device::cpu), 1e-5));
}

TEST_P(Agreement, OpnormAtEveryTail) {
  const detail::Workload& opnorm = detail::workload("opnorm");
  for (const std::size_t samples : {1U, 7U, 8U, 9U, 15U, 16U, 17U, 33U}) {
    SCOPED_TRACE(samples);
    Comparison(opnorm.network, opnorm.loss, samples).check_gradient(backends(false));
  }
}

// The larger tiles, whose weight gradients are split, and batches of more than one tile.
TEST_P(Agreement, LargeBatches) {
  const detail::NetworkDescription network{{2}, {dense(3, hyperbolic()), dense(1)}};
  Comparison(network, squared_error(), 1500).check_training(backends(false), 700);
  const Comparison large(network, squared_error(), 16'384 + 1'100);
  large.check(backends(false));
  large.check_training(backends(false), 16'385);
}

TEST(MetalPowers, StayInFloat) {
  const detail::Plan plan =
      detail::make_plan(detail::describe<Chain<Input<1>, Apply<Pow<2>>, Apply<Pow<3>>>>());
  const detail::Schedule schedule =
      make_schedule(plan, std::nullopt, {.input_gradient = true}, detail::gpu_machine(4, 3));
  EXPECT_EQ(make_source(plan, schedule, Device::metal, 4).text.find("double"), std::string::npos);
}

struct Mixture {
  auto operator()(auto x) const {
    return 0.25 * pow(x, 3) + pow(sigmoid(1.702 * x), 2.5) * exp(-0.5 * pow(x, 2)) +
           select(x > 0, pow(x, 1.5), 0.0);
  }
};

struct EveryFunction {
  auto operator()(auto x) const {
    const auto positive = abs(x) + 0.5;
    return sqrt(positive) + expm1(-positive) + log(positive) + log1p(positive) + tanh(x) + erf(x) +
           sin(x) * cos(3 * x) + pow(positive, x) + min(x, 0.3) / max(x, 1) +
           select(!(x == 2) && (x <= -1 || x > 1), x, 1e-50) + select(x > 100, 1e300, 0);
  }
};

TEST_P(Agreement, AUsersFunctorsInValueAndGradient) {
  const std::vector<float> x{-2.5, -1, -0.125, -0.0F, 0, 0.125, 1, 2};
  const auto expect_same = [&]<class Function>(Function /*function*/) {
    const auto [values, slopes] = run_activation<Function>(x, GetParam());
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto expected = value_and_derivative(Function{}, double{x[i]});
      // Ten terms, each within a few units.
      EXPECT_NEAR(values[i], expected.value, 32 * float_epsilon * (1 + std::abs(expected.value)));
      EXPECT_NEAR(slopes[i], expected.derivative,
                  32 * float_epsilon * (1 + std::abs(expected.derivative)));
    }
  };
  expect_same(Mixture{});
  expect_same(EveryFunction{});
}

struct Logarithm {
  auto operator()(auto x) const { return log(x); }
};

TEST_P(Agreement, ASubnormalCountsAsZero) {
  EXPECT_EQ(run_activation<Logarithm>({1e-44F}, GetParam()).first, Values{-INFINITY});
}

KINGLET_ON_EACH_GPU(Agreement);

}  // namespace
}  // namespace kinglet::test
