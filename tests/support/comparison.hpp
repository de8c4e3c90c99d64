#pragma once

// Compares executors with the reference.

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "src/profile/synthetic.hpp"
#include "src/runtime/executor.hpp"
#include "tests/support/reference.hpp"

namespace kinglet::test {

template <class T>
using ExecutorMaker = std::function<std::unique_ptr<detail::Executor<T>>(
    const detail::Plan&, const std::optional<detail::LossPlan>&)>;

struct Backend {
  std::string name;
  ExecutorMaker<float> make_float;
  ExecutorMaker<double> make_double;  // empty if it has no double
};

// One for each instruction set that this processor has. Threads share even the smallest work.
// `strips` is as in CpuOptions.
std::vector<Backend> cpu_backends(int threads = 1, int strips = 1);

// Fails on NaN.
::testing::AssertionResult all_near(const Values& actual, const Values& expected, double tolerance);

template <class Range>
Values to_values(const Range& values, std::size_t count = static_cast<std::size_t>(-1)) {
  return Values(values.begin(), values.begin() + std::ptrdiff_t(std::min(count, values.size())));
}

double largest_magnitude(const Values& values);

// How many roundings of its values a layer may be off by, going forward and coming back.
double roundings_of(const detail::PlannedLayer& layer, std::size_t samples);

struct TooNearKinks : std::runtime_error {
  TooNearKinks() : std::runtime_error("every sample comes too near a kink") {}
};

// A network with random data, and what the reference makes of it. Samples that come within
// rounding of a kink are drawn again, since there either derivative would be right.
class Comparison {
 public:
  Comparison(const detail::NetworkDescription& network, detail::LossPlan loss, std::size_t samples);

  [[nodiscard]] const detail::Plan& plan() const { return plan_; }
  // With the fixed values after them.
  [[nodiscard]] const Values& parameters() const { return parameters_; }
  [[nodiscard]] const Values& inputs() const { return problem_.inputs; }
  [[nodiscard]] const Values& targets() const { return targets_; }
  [[nodiscard]] const ReferenceResult& expected() const { return expected_; }
  // Differs from that only if there is a BatchNorm.
  [[nodiscard]] const ReferenceResult& expected_in_training() const { return in_training_; }

  // False if merely rounding the reference's values to float would use up half the tolerance, as
  // where terms cancel. No arithmetic can then be expected to stay within it.
  [[nodiscard]] bool is_well_conditioned() const;

  // Outputs, loss, accuracy and both gradients, in both precisions.
  void check(const std::vector<Backend>& backends) const;
  // Only the loss and its gradient, in float, for a slow back end.
  void check_gradient(const std::vector<Backend>& backends) const;
  // Losses, weights and running statistics over Adam steps on a shuffled batch whose last part is
  // short. The parameters from `frozen.begin` up to `frozen.end` are frozen.
  void check_training(const std::vector<Backend>& backends, std::size_t batch_size,
                      detail::ParameterRange frozen = {}) const;

 private:
  [[nodiscard]] bool is_clear_of_kinks(std::size_t sample) const;
  template <class T>
  [[nodiscard]] detail::SyntheticProblem<T> problem() const;
  template <class T>
  [[nodiscard]] double tolerance(double scale) const;
  [[nodiscard]] double output_scale() const;
  [[nodiscard]] double input_gradient_scale() const;
  template <class T>
  void check_gradient_of(detail::Executor<T>& executor) const;
  template <class T>
  void check_with_loss(const ExecutorMaker<T>& make) const;
  template <class T>
  void check_without_loss(const ExecutorMaker<T>& make) const;
  template <class T>
  void check_steps(const ExecutorMaker<T>& make, std::size_t batch_size,
                   detail::ParameterRange frozen) const;

  detail::Plan plan_;
  detail::LossPlan loss_;
  detail::SyntheticProblem<double> problem_;
  Values parameters_;
  Values targets_;
  ReferenceResult expected_;
  ReferenceResult in_training_;
};

}  // namespace kinglet::test
