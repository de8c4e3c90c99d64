#pragma once

// The slow, obvious version of what the kernels compute: in double, from the layers' descriptions.
// It shares no code with graphs, schedules, kernels or symbolic derivatives.

#include <deque>
#include <functional>
#include <kinglet/detail/loss_plan.hpp>
#include <limits>
#include <map>
#include <span>
#include <string_view>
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

// One sample through a layer that holds no others, without its activation. Dropout is off, and a
// BatchNorm only gives its weight and bias to values that are already standardised.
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

struct PassOptions {
  double jitter = 0;         // imitates a lower precision between the layers
  bool is_training = false;  // BatchNorm then uses the statistics of the pass, unless it is frozen
  detail::ParameterRange frozen = {};
};

bool has_batch_norm(const detail::Plan& plan);

// Some samples' way through a network.
class ReferencePass {
 public:
  ReferencePass(const detail::Plan& plan, const Values& parameters, const Values& inputs,
                PassOptions options = {});
  ReferencePass(const ReferencePass&) = delete;
  ReferencePass& operator=(const ReferencePass&) = delete;
  ~ReferencePass() = default;

  [[nodiscard]] const Values& output() const { return output_->values; }
  [[nodiscard]] Margin& margin() { return margin_; }
  // What an update would put in place of running statistics, by their offset in `parameters`.
  [[nodiscard]] const std::map<std::size_t, double>& statistics() const { return statistics_; }

  struct Gradients {
    Values of_inputs;
    std::vector<Values> of_parameters;  // each sample's share
  };
  // Can be called once.
  Gradients backward(Values gradient);

 private:
  struct Node {
    Values values;         // sample after sample
    Values gradient = {};  // empty if the output does not depend on it
    std::function<void(const Values& gradient)> pass_back = {};

    void add_gradient(std::size_t index, double term);
  };
  struct Result {
    Node* node;
    Shape shape;
  };

  Node* add(Node node);
  // These take the numbers of layers in the plan's list.
  Node* in_turn(std::size_t begin, std::size_t end, Node* x);
  Node* layer_at(std::size_t index, Node* x);
  std::vector<Result> branches(std::size_t index, Node* x);
  [[nodiscard]] std::size_t after(std::size_t index) const;

  Node* each_sample(const detail::PlannedLayer& layer, Node* x);
  Node* standardize(const detail::PlannedLayer& layer, Node* x);
  Node* concatenate(const std::vector<Result>& parts);
  using Function = std::function<Dual(const Values& inputs, int variable)>;
  Node* elementwise(const Function& function, const std::vector<Result>& operands, Shape shape,
                    double slope_jitter = 0);

  const detail::Plan& plan_;
  const Values& parameters_;
  PassOptions options_;
  std::size_t samples_;
  std::deque<Node> nodes_;  // each after those that it is made from
  std::map<std::string_view, Node*> kept_;
  std::map<std::size_t, double> statistics_;
  std::vector<Values> parameter_gradients_;
  Margin margin_;
  Node* output_;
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
  std::map<std::size_t, double> statistics;  // as a ReferencePass has them
  Margin margin;
};

ReferenceResult reference_batch(const detail::Plan& plan, const detail::LossPlan& loss,
                                const Values& parameters, const Values& inputs,
                                const Values& targets, PassOptions options = {});

class ReferenceAdam {
 public:
  void update(const detail::UpdateRule& rule, const Values& gradient, Values& parameters);

 private:
  Values first_;
  Values second_;
  int steps_ = 0;
};

// Which value of the shape `from` stands at `index` of the shape `to`, once axes of 1 are repeated.
int broadcast_source(Shape from, Shape to, int index);

// Row `index` of `size` values each.
Values row_of(const Values& rows, std::size_t index, std::size_t size);

}  // namespace kinglet::test
