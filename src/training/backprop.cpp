#include <kinglet/backprop.hpp>

#include "src/cpu/flush_subnormals.hpp"
#include "src/fail.hpp"
#include "src/training/data_checks.hpp"
#include "src/training/model_state.hpp"
#include "src/training/settings.hpp"

namespace kinglet::detail {

template <class T>
struct BackpropCore<T>::State {
  std::shared_ptr<ModelState<T>> model;
  std::unique_ptr<Executor<T>> executor;
};

template <class T>
BackpropCore<T>::BackpropCore(const ModelCore<T>& model, ExecutionOptions options)
    : state_(std::make_unique<State>()) {
  constexpr std::string_view call = "Backprop";
  state_->model = model.state(call);
  state_->executor =
      make_executor<T>(state_->model->plan, std::nullopt, checked_options(call, options));
}

template <class T>
BackpropCore<T>::BackpropCore(BackpropCore&& other) noexcept = default;
template <class T>
BackpropCore<T>& BackpropCore<T>::operator=(BackpropCore&& other) noexcept = default;
template <class T>
BackpropCore<T>::~BackpropCore() = default;

template <class T>
auto BackpropCore<T>::state(std::string_view call) const -> State& {
  if (!state_) fail("{}: the Backprop has been moved from", call);
  return *state_;
}

template <class T>
void BackpropCore<T>::forward(const Values<T>& x, const OutputValues<T>& y) {
  constexpr Argument output{"Backprop::forward", "y"};
  const State& self = state(output.call);
  ModelState<T>& model = *self.model;
  const Batch<T> batch = checked_inputs(output.call, model.plan, x);
  check_samples(output, y.size, y.layout, model.plan.output_shape, batch.count);
  check_apart<T>(output, y, "x", {x.begin(), x.size});
  check_apart<T>(output, y, "the parameters", model.parameters());
  self.executor->forward(model.stored.data(), batch, y.start);
}

template <class T>
void BackpropCore<T>::backward(const Values<T>& x, const Values<T>& dy,
                               const BackwardOptions<T>& options) {
  constexpr std::string_view call = "Backprop::backward";
  const State& self = state(call);
  ModelState<T>& model = *self.model;
  Batch<T> batch = checked_inputs(call, model.plan, x);
  check_samples({call, "dy"}, dy.size, dy.layout, model.plan.output_shape, batch.count);
  batch.targets = dy.begin();

  const auto check_apart_from_inputs = [&](Argument argument, const OutputValues<T>& output) {
    check_apart<T>(argument, output, "x", {x.begin(), x.size});
    check_apart<T>(argument, output, "dy", {dy.begin(), dy.size});
    check_apart<T>(argument, output, "the parameters", model.parameters());
  };
  const OutputValues<T>& parameters = options.parameter_gradient;
  if (parameters.is_given) {
    constexpr Argument argument{call, "parameter_gradient"};
    check_parameter_count(argument, parameters.size, parameters.layout, model.plan);
    check_apart_from_inputs(argument, parameters);
  }
  const OutputValues<T>& inputs = options.input_gradient;
  if (inputs.is_given) {
    constexpr Argument argument{call, "input_gradient"};
    check_samples(argument, inputs.size, inputs.layout, model.plan.input_shape, batch.count);
    check_apart_from_inputs(argument, inputs);
    check_apart<T>(argument, inputs, "parameter_gradient", {parameters.start, parameters.size});
  }
  if (parameters.size == 0 && inputs.size == 0) return;
  const FlushSubnormals standard_mode;
  self.executor->backward(model.stored.data(), batch,
                          {.parameter_gradient = parameters.start,
                           .input_gradient = inputs.start,
                           .accumulate = options.accumulate});
}

template class BackpropCore<float>;
template class BackpropCore<double>;

}  // namespace kinglet::detail
