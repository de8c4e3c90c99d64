#include <algorithm>
#include <kinglet/model.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/base/random.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/data_checks.hpp"
#include "src/model/make_executor.hpp"
#include "src/model/model_state.hpp"

namespace kinglet::detail {

template <class T>
AlignedBuffer<T> initial_parameters(const Plan& plan, std::uint64_t seed) {
  AlignedBuffer<T> parameters(plan.stored_count());
  const RandomStream random(seed, RandomUse::initial_weights);
  for (const PlannedLayer& layer : plan.layers) {
    for (const ParameterTensor& tensor : layer.tensors) {
      const std::size_t end = tensor.offset + static_cast<std::size_t>(tensor.shape.size());
      for (std::size_t i = tensor.offset; i < end; ++i) {
        parameters[i] =
            static_cast<T>(tensor.low + (tensor.high - tensor.low) * random.fraction(i));
      }
    }
    for (const ParameterTensor& tensor : layer.fixed) {
      std::fill_n(&parameters[tensor.offset], tensor.shape.size(), static_cast<T>(tensor.low));
    }
  }
  for (const Operation& operation : plan.operations) {
    if (const auto* custom = std::get_if<CustomOperation>(&operation.kind)) {
      custom->spec.functions<T>().initialize(
          custom->input, {parameters.data() + custom->parameters, custom->parameter_count});
    }
  }
  return parameters;
}

template <class T>
ModelCore<T>::ModelCore(const NetworkDescription& network, Seed seed)
    : state_(std::make_shared<ModelState<T>>()) {
  const FlushSubnormals standard_mode;  // the caller's rounding must not change the weights
  state_->plan = make_plan(network);
  state_->seed = seed.value();
  state_->stored = initial_parameters<T>(state_->plan, state_->seed);
}

template <class T>
ModelCore<T>::ModelCore(const ModelCore& other) : state_(std::make_shared<ModelState<T>>()) {
  const ModelState<T>& source = *other.state("Copying a Model");
  state_->plan = source.plan;
  state_->seed = source.seed;
  state_->stored = source.stored;
}

template <class T>
ModelCore<T>& ModelCore<T>::operator=(const ModelCore& other) {
  if (this == &other) return *this;
  if (!state_) {
    *this = ModelCore(other);
    return *this;
  }
  ModelState<T>& source = *other.state("Copying a Model");
  std::ranges::copy(source.stored, state_->stored.begin());
  state_->seed = source.seed;
  return *this;
}

template <class T>
const std::shared_ptr<ModelState<T>>& ModelCore<T>::state(std::string_view call) const {
  if (!state_) fail("{}: the Model has been moved from", call);
  return state_;
}

template <class T>
std::span<T> ModelCore<T>::parameters() const {
  return state("Model::parameters")->parameters();
}

template <class T>
std::vector<T> ModelCore<T>::predict(const Values<T>& x, ExecutionOptions options) const {
  constexpr std::string_view call = "Model::predict";
  ModelState<T>& model = *state(call);
  const ExecutorOptions execution = checked_options(call, options);
  if (x.size == 0) return {};
  const Batch<T> batch = checked_inputs(call, model.plan, x);
  std::vector<T> outputs(batch.count * static_cast<std::size_t>(model.plan.output_size));
  auto loan = model.predictors.take(model.plan, execution);
  loan->executor->forward(model.stored.data(), batch, outputs.data());
  model.predictors.give_back(std::move(loan));
  return outputs;
}

template AlignedBuffer<float> initial_parameters(const Plan&, std::uint64_t);
template AlignedBuffer<double> initial_parameters(const Plan&, std::uint64_t);
template class ModelCore<float>;
template class ModelCore<double>;

}  // namespace kinglet::detail
