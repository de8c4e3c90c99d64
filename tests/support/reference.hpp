#pragma once

// The slow, obvious version of what the kernels compute: one sample at a time, in double, from the
// layers' descriptions. It shares no code with schedules, kernels or symbolic derivatives.

#include <kinglet/detail/loss_plan.hpp>
#include <limits>
#include <span>
#include <vector>

#include "src/graph/plan.hpp"
#include "src/runtime/update_rule.hpp"

namespace kinglet::test {

using Values = std::vector<double>;

// How near a computation came to a point where its derivative jumps.
struct Margin {
  double least = std::numeric_limits<double>::infinity();
  void note(double a, double b);
};

struct Dual {
  double value = 0;
  double slope = 0;
};

// The function, and its derivative by input number `variable`.
Dual reference_function(const detail::Expression& function, const Values& inputs, int variable,
                        Margin& margin);

// Without its activation, and for a Residual only the skip. Dropout is off.
// With `output_gradient`, also adds to the two gradients.
struct LayerPass {
  const detail::PlannedLayer& layer;
  const Values& parameters;
  const Values& input;
  Margin& margin;
  const Values* output_gradient = nullptr;
  Values* input_gradient = nullptr;
  Values* parameter_gradient = nullptr;
  double jitter = 0;  // for a value inside of the layer that a difference may cancel
};
Values reference_layer(const LayerPass& pass);

// Moves each value up or down by this share of it. Equal values stay equal.
Values jittered(Values values, double share);

// One sample's way through a network. `jitter` imitates a lower precision between its layers.
class ReferenceSample {
 public:
  ReferenceSample(const detail::Plan& plan, const Values& parameters, const Values& input,
                  double jitter = 0);

  [[nodiscard]] const Values& output() const { return output_; }
  [[nodiscard]] Margin& margin() { return margin_; }

  // Adds to `parameter_gradient`, and returns the gradient of the input.
  Values backward(Values gradient, Values& parameter_gradient);

 private:
  // These go through the plan's layers from `begin` up to `end`.
  Values forward(std::size_t begin, std::size_t end, Values values);
  Values backward(std::size_t begin, std::size_t end, Values gradient, Values& parameter_gradient);
  [[nodiscard]] std::size_t after(std::size_t layer) const;

  const detail::Plan& plan_;
  const Values& parameters_;
  double jitter_;
  std::vector<Values> inputs_;  // of each layer
  std::vector<Values> slopes_;  // of each layer's activation
  Margin margin_;
  Values output_;
};

// One sample's loss, and its gradient. A label is a target of one value.
double reference_loss(const detail::LossPlan& loss, const Values& output, const Values& target,
                      Values& gradient, Margin& margin);

struct ReferenceResult {
  double loss = 0;
  std::size_t correct = 0;
  Values outputs;
  Values output_gradient;
  Values input_gradient;
  Values parameter_gradient;
  double parameter_gradient_scale = 0;  // the largest sum of the magnitudes of samples' gradients
};

ReferenceResult reference_batch(const detail::Plan& plan, const detail::LossPlan& loss,
                                const Values& parameters, const Values& inputs,
                                const Values& targets, double jitter = 0);

class ReferenceAdam {
 public:
  void update(const detail::UpdateRule& rule, const Values& gradient, Values& parameters);

 private:
  Values first_;
  Values second_;
  int steps_ = 0;
};

// Row `index` of `size` values each.
Values row_of(const Values& rows, std::size_t index, std::size_t size);

}  // namespace kinglet::test
