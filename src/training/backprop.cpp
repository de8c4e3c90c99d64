#include <algorithm>
#include <kinglet/backprop.hpp>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/model/data_checks.hpp"
#include "src/model/make_executor.hpp"
#include "src/model/model_state.hpp"
#include "src/training/settings.hpp"

namespace kinglet::detail {
namespace {

// A matrix with one Jacobian in each row, or with one row of a Jacobian in each.
void check_jacobian_layout(Argument argument, const DataLayout& layout, const Plan& plan) {
  const bool by_columns = layout.order == DataLayout::Order::column_major;
  const std::size_t innermost = layout.dimensions[by_columns ? 0 : 1];
  const auto inputs = static_cast<std::size_t>(plan.input_size);
  check_contiguous(argument, layout);
  if (layout.rank != 2 || innermost % inputs == 0) return;
  fail(
      "{}: {} is a {}x{} {}-major matrix, but its values go by [sample][output][input], with {} "
      "inputs",
      argument.call, argument.name, layout.dimensions[0], layout.dimensions[1],
      by_columns ? "column" : "row", inputs);
}

}  // namespace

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
void BackpropCore<T>::forward(const Values<T>& x, const OutputValues<T>& y,
                              ForwardOptions options) {
  constexpr Argument output{"Backprop::forward", "y"};
  const State& self = state(output.call);
  ModelState<T>& model = *self.model;
  Batch<T> batch = checked_inputs(output.call, model.plan, x);
  if (options.dropout_key) batch.context.dropout_key = model.dropout_key(*options.dropout_key);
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
  if (options.dropout_key) batch.context.dropout_key = model.dropout_key(*options.dropout_key);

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

// Row r of all the Jacobians is the input gradient of sample r / outputs, for a dy of one 1. Each
// row is a sample of its own to the executor, so that even one sample's rows fill the lanes.
template <class T>
void BackpropCore<T>::jacobian(const Values<T>& x, const OutputValues<T>& out) {
  constexpr Argument output{"Backprop::jacobian", "the Jacobian"};
  const State& self = state(output.call);
  ModelState<T>& model = *self.model;
  const std::size_t samples = checked_inputs(output.call, model.plan, x).count;
  const auto inputs = static_cast<std::size_t>(model.plan.input_size);
  const auto outputs = static_cast<std::size_t>(model.plan.output_size);
  const std::size_t rows = samples * outputs;
  if (out.size / inputs != rows || out.size % inputs != 0) {
    fail("{}: {} holds {} values, but needs {} samples x {} outputs x {} inputs", output.call,
         output.name, out.size, samples, outputs, inputs);
  }
  check_jacobian_layout(output, out.layout, model.plan);
  check_apart<T>(output, out, "x", {x.begin(), x.size});
  check_apart<T>(output, out, "the parameters", model.parameters());

  constexpr std::size_t most_values = std::size_t{1} << 18;
  constexpr std::size_t fewest_rows = 64;
  const std::size_t chunk = std::min(rows, std::max(fewest_rows, most_values / (inputs + outputs)));
  std::vector<T> repeated(chunk * inputs);
  std::vector<T> units(chunk * outputs);
  const FlushSubnormals standard_mode;
  for (std::size_t first = 0; first < rows; first += chunk) {
    Batch<T> batch;
    batch.inputs = repeated.data();
    batch.targets = units.data();
    batch.count = std::min(chunk, rows - first);
    std::ranges::fill(units, 0);
    for (std::size_t i = 0; i < batch.count; ++i) {
      std::copy_n(x.begin() + (first + i) / outputs * inputs, inputs, &repeated[i * inputs]);
      units[i * outputs + (first + i) % outputs] = 1;
    }
    self.executor->backward(model.stored.data(), batch,
                            {.input_gradient = out.start + first * inputs});
  }
}

template class BackpropCore<float>;
template class BackpropCore<double>;

}  // namespace kinglet::detail
