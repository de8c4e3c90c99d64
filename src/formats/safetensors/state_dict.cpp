#include "src/formats/safetensors/state_dict.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <variant>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/effective_weights.hpp"
#include "src/graph/layer_kinds.hpp"

namespace kinglet::detail {
namespace {

template <class T>
std::vector<T> values_or(const SafetensorsFile& file, const TensorGroup& group, const char* name,
                         std::size_t count, T missing) {
  std::vector<T> values(count, missing);
  if (group.tensors.contains(name)) read_tensor(file, *group.tensors.at(name), values.data());
  return values;
}

// For each channel, what a BatchNorm divides by.
std::vector<double> deviations(const SafetensorsFile& file, const TensorGroup& norm,
                               std::size_t channels, std::optional<double> epsilon) {
  std::vector<double> values = values_or(file, norm, "running_var", channels, 1.0);
  for (double& value : values) {
    const bool is_unit = value == unit_variance || value == static_cast<float>(unit_variance);
    const double padded = value + epsilon.value_or(default_batch_norm_epsilon);
    if (!(padded > 0))
      fail("BatchNorm {} has a variance of {}; check it in PyTorch, and .epsilon",
           in_quotes(norm.prefix), value);
    value = is_unit && !epsilon ? 1 : std::sqrt(padded);
  }
  return values;
}

template <class T>
T narrowed(double value, const TensorGroup& norm) {
  const auto result = static_cast<T>(value);
  if (std::isinf(result) && !std::isinf(value)) {
    fail("BatchNorm {} makes a weight of {}, too large for a float; use Model<Net, double>",
         in_quotes(norm.prefix), value);
  }
  return result;
}

template <class T>
void fill_normalize(const SafetensorsFile& file, const StoredLayer& target,
                    std::optional<double> epsilon, T* stored) {
  const std::vector<ParameterTensor>& fixed = target.layer->fixed;
  for (std::size_t i = 0; i < fixed.size(); ++i) {
    std::ranges::copy(values_or(file, *target.group, normalize_names[i], target.channels(),
                                static_cast<T>(fixed[i].low)),
                      stored + fixed[i].offset);
  }
  T* scale = stored + fixed[1].offset;
  for (const double deviation : deviations(file, *target.group, target.channels(), epsilon)) {
    if (deviation != 1) *scale = narrowed<T>(*scale / deviation, *target.group);
    ++scale;
  }
}

template <class T>
void fold(const SafetensorsFile& file, const StoredLayer& target, std::optional<double> epsilon,
          T* stored) {
  const TensorGroup& norm = *target.folded;
  const std::size_t channels = target.channels();
  const auto deviation = deviations(file, norm, channels, epsilon);
  const auto mean = values_or(file, norm, "running_mean", channels, 0.0);
  const auto gain = values_or(file, norm, "weight", channels, 1.0);
  const auto shift = values_or(file, norm, "bias", channels, 0.0);
  const auto bias = values_or(file, *target.group, "bias", channels, 0.0);
  const ParameterTensor& weights = target.layer->tensors.at(0);
  const auto size = static_cast<std::size_t>(weights.shape.size());
  // A ConvTranspose has [input][output in its group][tap], and the others [output][input and tap].
  const auto* transpose = std::get_if<ConvTransposeSpec>(&target.layer->description.spec);
  const std::size_t groups = transpose != nullptr ? std::size_t(transpose->groups) : 1;
  const std::size_t outputs = channels / groups;
  const std::size_t run =
      size / outputs / (transpose != nullptr ? std::size_t(weights.shape[0]) : 1);
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t channel = i / (size / groups) * outputs + i / run % outputs;
    T& weight = stored[weights.offset + i];
    weight = narrowed<T>(weight * (gain[channel] / deviation[channel]), norm);
  }
  for (std::size_t i = 0; i < channels; ++i) {
    stored[target.layer->tensors.at(1).offset + i] =
        narrowed<T>((bias[i] - mean[i]) * (gain[i] / deviation[i]) + shift[i], norm);
  }
}

// The layer computes with its own epsilon, which a caller who names another does not expect.
void check_epsilon(const StoredLayer& target, double epsilon) {
  const auto* norm = std::get_if<BatchNormSpec>(&target.layer->description.spec);
  if (norm == nullptr || epsilon == default_batch_norm_epsilon || epsilon == norm->epsilon) return;
  fail(".epsilon is {}, but {} has {}; make that layer BatchNormWith<Epsilon<{}>>", epsilon,
       target.title, norm->epsilon, epsilon);
}

// A BatchNorm may come without weight and bias, a recurrent layer without its initial state, and a
// PRelu with one slope for all channels.
template <class T>
void fill_tensor(const SafetensorsFile& file, const StoredLayer& target,
                 const ParameterTensor& tensor, T* stored) {
  const std::span values(stored + tensor.offset, static_cast<std::size_t>(tensor.shape.size()));
  const auto entry = target.group->tensors.find(tensor.name);
  if (entry == target.group->tensors.end()) {
    std::ranges::fill(values, static_cast<T>(tensor.low));
    return;
  }
  read_tensor(file, *entry->second, values.data(), target.is<ConvTransposeSpec>() ? 1 : 0);
  if (entry->second->count == 1) std::ranges::fill(values, T(values[0]));
}

// The modules of a Sequential that the layer stands for.
int module_count(const LayerDescription& layer) {
  const bool is_apply = std::holds_alternative<ApplySpec>(layer.spec);
  return layer.activation && !is_apply && !joins_by_functor(layer.spec) ? 2 : 1;
}

}  // namespace

std::uint64_t StoredLayer::channels() const { return static_cast<std::uint64_t>(layer->output[0]); }

std::vector<ParameterTensor> StoredLayer::plain_tensors() const {
  std::vector<ParameterTensor> all = layer->tensors;
  if (!is<NormalizeSpec>()) all.insert(all.end(), layer->fixed.begin(), layer->fixed.end());
  return all;
}

std::vector<StoredLayer> stored_layers(const Plan& plan) {
  struct Module {
    std::string prefix;
    bool has_branches = false;
    int children = 0;
  };
  std::vector<Module> open(1);
  std::vector<StoredLayer> layers;
  for (int number = 0; const PlannedLayer& layer : plan.layers) {
    open.resize(static_cast<std::size_t>(layer.depth) + 1);
    const bool is_branch = open.back().has_branches;
    std::string prefix = open.back().prefix + std::to_string(open.back().children);
    if (is_branch && !is_plain_block(layer.description)) prefix += ".0";
    open.back().children += is_branch ? 1 : module_count(layer.description);
    open.push_back({prefix + '.', has_branches(layer.description.spec)});

    ++number;
    StoredLayer stored{&layer, number, fmt::format("{} (layer {})", layer.name, number),
                       prefix, {},     is_branch};
    for (const ParameterTensor& tensor : stored.plain_tensors()) {
      stored.shapes[tensor.name] = dimensions_of(tensor.shape);
    }
    if (stored.is<NormalizeSpec>()) {
      for (const char* name : normalize_names) stored.shapes[name] = {stored.channels()};
      stored.shapes["running_var"] = {stored.channels()};
    }
    if (!stored.shapes.empty()) layers.push_back(std::move(stored));
  }
  return layers;
}

template <class T>
void read_layers(const SafetensorsFile& file, const std::vector<StoredLayer>& layers,
                 std::optional<double> epsilon, T* stored) {
  for (const StoredLayer& target : layers) {
    if (epsilon) check_epsilon(target, *epsilon);
    for (const ParameterTensor& tensor : target.plain_tensors()) {
      if (!target.folded || tensor.name != "bias") fill_tensor(file, target, tensor, stored);
    }
    if (target.is<NormalizeSpec>()) fill_normalize(file, target, epsilon, stored);
    if (target.folded) fold(file, target, epsilon, stored);
  }
}

template void read_layers(const SafetensorsFile&, const std::vector<StoredLayer>&,
                          std::optional<double>, float*);
template void read_layers(const SafetensorsFile&, const std::vector<StoredLayer>&,
                          std::optional<double>, double*);

}  // namespace kinglet::detail
