#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <kinglet/model.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/base/quoted.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/data_checks.hpp"
#include "src/model/layer_parameters.hpp"
#include "src/model/make_executor.hpp"
#include "src/model/model_state.hpp"
#include "src/objective/tracer.hpp"

namespace kinglet::detail {
namespace {

template <class T>
void copy_contents(const ModelState<T>& source, ModelState<T>& target) {
  target.classes = source.classes;
  target.sample_rate = source.sample_rate;
  target.ports = source.ports;
  target.seed = source.seed;
  target.scheme = source.scheme;
  target.stored.resize(source.stored.size());
  std::ranges::copy(source.stored, target.stored.begin());
}

bool is_utf8(const std::string& text) {
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                            std::ssize(text), nullptr, 0, UTF8PROC_STABLE) >= 0;
}

}  // namespace

template <class T>
ModelCore<T>::ModelCore(const NetworkDescription& network, Seed seed, WeightScheme scheme)
    : state_(std::make_shared<ModelState<T>>()) {
  const FlushSubnormals standard_mode;  // the caller's rounding must not change the weights
  state_->plan = make_plan(network);
  state_->seed = seed.value();
  state_->scheme = scheme;
  state_->stored = initial_parameters<T>(state_->plan, state_->seed, scheme);
}

template <class T>
ModelCore<T>::ModelCore(int size, double value) : state_(std::make_shared<ModelState<T>>()) {
  const FlushSubnormals standard_mode;
  Plan& plan = state_->plan;
  plan.parameter_count = static_cast<std::size_t>(plan.output_size = size);
  plan.graph.output = plan.graph.values.push_back({size});
  plan.graph.operations.push_back({op::Parameters{}, {}, {plan.graph.output}});
  state_->stored.assign(plan.parameter_count, static_cast<T>(value));
}

template <class T>
ModelCore<T>::ModelCore(const ModelCore& other) : state_(std::make_shared<ModelState<T>>()) {
  const ModelState<T>& source = *other.state("Copying a Model");
  state_->plan = source.plan;
  copy_contents(source, *state_);
}

template <class T>
ModelCore<T>& ModelCore<T>::operator=(const ModelCore& other) {
  if (this == &other) return *this;
  if (!state_) {
    *this = ModelCore(other);
    return *this;
  }
  copy_contents(*other.state("Copying a Model"), *state_);
  return *this;
}

template <class T>
std::span<T> ModelCore<T>::parameters() const {
  return state("Model::parameters")->parameters();
}

template <class T>
std::span<T> ModelCore<T>::parameters(Count layer) const {
  constexpr std::string_view call = "Model::parameters";
  ModelState<T>& model = *state(call);
  const auto [begin, end] = parameter_bounds(call, model.plan, layer, layer);
  return model.parameters().subspan(begin, end - begin);
}

template <class T>
void ModelCore<T>::reset(Seed seed) {
  const FlushSubnormals standard_mode;
  ModelState<T>& model = *state("Model::reset");
  AlignedBuffer<T> fresh = initial_parameters<T>(model.plan, seed.value(), model.scheme);
  for (const PlannedLayer& layer : model.plan.layers) {
    if (!std::holds_alternative<NormalizeSpec>(layer.description.spec)) continue;
    for (const ParameterTensor& tensor : layer.fixed) {
      std::copy_n(&model.stored[tensor.offset], tensor.shape.size(), &fresh[tensor.offset]);
    }
  }
  std::ranges::copy(fresh, model.stored.begin());
  model.seed = seed.value();
}

template <class T>
const std::vector<std::string>& ModelCore<T>::classes() const {
  return state("Model::classes")->classes;
}

template <class T>
void ModelCore<T>::set_classes(std::vector<std::string> names) {
  constexpr std::string_view call = "Model::set_classes";
  ModelState<T>& model = *state(call);
  const int outputs = model.plan.output_size;
  if (!names.empty() && std::ssize(names) != outputs) {
    fail("{}: there are {} names, but the network has {} outputs; {}", call, names.size(), outputs,
         outputs == 1 ? "name only the class that a high output stands for" : "give one for each");
  }
  if (const auto bad = std::ranges::find_if_not(names, is_utf8); bad != names.end()) {
    fail("{}: the name {} is not UTF-8, so no file could keep it", call, quoted_name(*bad));
  }
  model.classes = std::move(names);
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

template <class T>
void ModelCore<T>::blend(const ModelCore& source, double rate) {
  const FlushSubnormals standard_mode;
  AlignedBuffer<T>& values = state("blend")->stored;
  const AlignedBuffer<T>& others = source.state("blend")->stored;
  if (!std::isfinite(static_cast<T>(rate))) fail("blend: the rate is {}, but must be finite", rate);
  std::ranges::transform(values, others, values.begin(), [rate](T own, T other) {
    return rate == 1 ? other : own + static_cast<T>(rate) * (other - own);
  });
}

template <class T>
Traced ModelCore<T>::trace(AnyVector input) const {
  const std::shared_ptr<ModelState<T>>& model = state("Objective");
  return Tracer::current().call({model, &model->plan}, std::is_same_v<T, double>, input);
}

template class ModelCore<float>;
template class ModelCore<double>;

}  // namespace kinglet::detail
