#include "src/cli/trial.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "src/base/stopwatch.hpp"
#include "src/cli/networks/burgers.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/make_executor.hpp"
#include "src/profile/synthetic.hpp"

namespace kinglet::detail {
namespace {

// Adam divides by the gradient's size, so a tiny epsilon would blow rounding up into whole steps.
constexpr UpdateRule rule{.learning_rate = 1e-3, .beta1 = 0.9, .beta2 = 0.999, .epsilon = 1e-3};

struct Results {
  std::vector<double> losses;
  std::vector<double> gradient;
  std::vector<double> update;
};

double relative_error(const std::vector<double>& actual, const std::vector<double>& expected) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    difference += (actual[i] - expected[i]) * (actual[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  return std::sqrt(difference / size);
}

Trial compare(const Results& actual, const Results& expected) {
  return {.loss_error = relative_error(actual.losses, expected.losses),
          .gradient_error = relative_error(actual.gradient, expected.gradient),
          .update_error = relative_error(actual.update, expected.update)};
}

template <class T>
Results objective_steps(std::size_t points, Device device, double& least_seconds) {
  BurgersFit<T> fit({.epsilon = rule.epsilon}, {.device = device}, points);
  const std::span<T> parameters = fit.field.parameters();
  for (T& value : parameters) value = static_cast<float>(value);
  std::vector<T> gradient(parameters.size());
  fit.minimizer.gradient(gradient, fit.residual(fit.points));
  Results results{{}, {gradient.begin(), gradient.end()}, {parameters.begin(), parameters.end()}};
  least_seconds = std::numeric_limits<double>::infinity();
  for (int step = 0; step < 3; ++step) {
    const Stopwatch clock;
    results.losses.push_back(static_cast<double>(fit.step()));
    least_seconds = std::min(least_seconds, clock.seconds());
  }
  for (std::size_t i = 0; double& start : results.update) start = double{parameters[i++]} - start;
  return results;
}

template <class T>
class Training {
 public:
  Training(const Workload& workload, ExecutorOptions options)
      : plan_(make_plan(workload.network)),
        problem_(plan_, workload.loss, workload.batch_size),
        optimizer_(plan_.parameter_count),
        executor_(make_executor<T>(plan_, workload.loss, options)) {}

  Results first_steps() {
    const AlignedBuffer<T> start = problem_.parameters;
    std::vector<T> gradient(plan_.parameter_count);
    executor_->gradient(start.data(), problem_.batch(), gradient.data());
    Results results{{}, {gradient.begin(), gradient.end()}, {}};
    for (int step = 0; step < 3; ++step) {
      time_steps(1);
      results.losses.push_back(steps_.front().loss);
    }
    for (std::size_t i = 0; i < plan_.parameter_count; ++i) {
      results.update.push_back(static_cast<double>(problem_.parameters[i] - start[i]));
    }
    return results;
  }

  // The least of as many as fit into a tenth of a second, and of the first steps.
  double step_seconds() {
    for (double spent = least_seconds_; spent < 0.1;) spent += time_steps(1);
    return least_seconds_;
  }

  double fit_step_seconds() {
    const Batch<T> data = problem_.batch();
    executor_->keep({&data, 1});
    const auto count = static_cast<std::size_t>(std::clamp(0.1 / least_seconds_, 1.0, 200.0));
    if (count > 1) time_steps(count);  // copies the data
    return time_steps(count);
  }

 private:
  // Returns the seconds of each.
  double time_steps(std::size_t count) {
    Batch<T> data = problem_.batch();
    std::vector<std::size_t> order;
    if (count > 1) {
      for (std::size_t i = 0; i < count * data.count; ++i) order.push_back(i % data.count);
      data.order = order.data();
      data.count = order.size();
    }
    steps_.assign(count, {.rule = rule});
    std::uint64_t key = optimizer_.steps;
    for (Step& step : steps_) step.context = {problem_.total_weight, key++};

    const auto start = std::chrono::steady_clock::now();
    executor_->train(problem_.parameters.data(), optimizer_, data, problem_.samples, steps_);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (count == 1) least_seconds_ = std::min(least_seconds_, time.count());
    return time.count() / static_cast<double>(count);
  }

  Plan plan_;
  SyntheticProblem<T> problem_;
  OptimizerState<T> optimizer_;
  std::unique_ptr<Executor<T>> executor_;
  std::vector<Step> steps_;
  double least_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace

template <class T>
Trial run_trial(const Workload& workload, Device device) {
  Training<T> training(workload, {.device = device});
  const Results actual = training.first_steps();
  // Only a CPU has Winograd's method, so this holds it against the direct sum for every device.
  Training<double> reference(workload, {.direct_convolution = device == Device::cpu});
  Trial trial = compare(actual, reference.first_steps());
  trial.step_seconds = training.step_seconds();
  trial.fit_step_seconds = training.fit_step_seconds();
  return trial;
}

template <class T>
Trial run_objective_trial(std::size_t points, Device device) {
  double seconds = 0;
  const Results expected = objective_steps<double>(points, Device::cpu, seconds);
  Trial trial = compare(objective_steps<T>(points, device, seconds), expected);
  trial.step_seconds = seconds;
  return trial;
}

template Trial run_objective_trial<float>(std::size_t, Device);
template Trial run_objective_trial<double>(std::size_t, Device);
template Trial run_trial<float>(const Workload&, Device);
template Trial run_trial<double>(const Workload&, Device);

}  // namespace kinglet::detail
