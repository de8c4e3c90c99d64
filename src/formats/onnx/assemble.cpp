// Turns arranged steps into layers, folding and fusing neighbours.

#include <algorithm>
#include <cmath>
#include <span>

#include "src/formats/onnx/arrange.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

struct FoundLayer {
  LayerDescription layer;
  Numbers values;
  Shape input;
  Shape output;
  std::vector<FoundLayer> body = {};

  template <class... Specs>
  [[nodiscard]] bool is() const {
    return (std::holds_alternative<Specs>(layer.spec) || ...);
  }
};

// Null unless the entry is a Dense or a Conv that has no activation yet.
bool* bias_flag_of_linear(FoundLayer& entry) {
  if (entry.layer.activation) return nullptr;
  if (auto* dense = std::get_if<DenseSpec>(&entry.layer.spec)) return &dense->has_bias;
  if (auto* conv = std::get_if<ConvSpec>(&entry.layer.spec)) return &conv->has_bias;
  return nullptr;
}

// Makes `before` do the work of the Normalize after it, if it can.
bool fold(Steps& steps, FoundLayer& before, const FoundLayer& normalize) {
  if (!std::ranges::all_of(normalize.values, [](double value) { return std::isfinite(value); })) {
    return false;
  }
  const auto channels = static_cast<std::size_t>(before.output[0]);
  Numbers& values = before.values;
  std::size_t first_weight = 0;
  std::size_t biases = channels;
  if (bool* const has_bias = bias_flag_of_linear(before)) {
    // Adding -0 keeps every bit of a bias that comes in a node of its own.
    if (!std::exchange(*has_bias, true)) values.resize(values.size() + channels, -0.0);
  } else if (const auto* norm = std::get_if<LayerNormSpec>(&before.layer.spec)) {
    if (norm->is_of_last_axis) return false;
    biases = values.size() / 2;
  } else if (before.is<NormalizeSpec>()) {
    first_weight = channels;
  } else {
    return false;
  }
  const std::size_t first_bias = values.size() - biases;
  const std::size_t weights_each = (first_bias - first_weight) / channels;
  const double* const means = normalize.values.data();
  const double* const scales = means + channels;
  const double* const shifts = scales + channels;
  steps.reserve(std::ssize(values));
  for (std::size_t channel = 0; channel < channels; ++channel) {
    for (double& weight :
         std::span(values).subspan(first_weight + channel * weights_each, weights_each)) {
      weight *= scales[channel];
    }
  }
  for (std::size_t i = 0; i < biases; ++i) {
    const std::size_t channel = i / (biases / channels);
    double& bias = values[first_bias + i];
    bias = (bias - means[channel]) * scales[channel] + shifts[channel];
  }
  return true;
}

// An activation can go before layers that only move values.
bool fuse(std::vector<FoundLayer>& found, const FoundLayer& apply) {
  const auto last = std::find_if(found.rbegin(), found.rend(), [](const FoundLayer& entry) {
    return !entry.is<FlattenSpec, ReshapeSpec, PermuteSpec>();
  });
  if (last == found.rend() || last->layer.activation) return false;
  if (!last->is<DenseSpec, ConvSpec, ConvTransposeSpec>()) return false;
  last->layer.activation = apply.layer.activation;
  return true;
}

void append(Steps& steps, std::vector<FoundLayer>& found, FoundLayer next) {
  if (found.empty()) return found.push_back(std::move(next));
  FoundLayer& last = found.back();
  if (next.is<ApplySpec>() && fuse(found, next)) return;
  if (next.is<NormalizeSpec>() && fold(steps, last, next)) return;

  bool cancels = false;
  if (next.is<PermuteSpec>() && last.is<PermuteSpec>()) {
    Shape& axes = std::get<PermuteSpec>(next.layer.spec).axes;
    for (int& axis : std::span(axes.dimensions, static_cast<std::size_t>(axes.rank))) {
      axis = std::get<PermuteSpec>(last.layer.spec).axes[axis];
    }
    cancels = std::ranges::is_sorted(axes);
  } else if (next.is<FlattenSpec, ReshapeSpec>() && last.is<FlattenSpec, ReshapeSpec>()) {
    cancels = last.input == next.output;
  } else if (next.is<FlattenSpec, ReshapeSpec>() && last.is<ConstantSpec>()) {
    next = {{ConstantSpec{next.output}}, std::move(last.values), {}, next.output};
  } else if (next.is<UpsampleSpec>() && last.is<UpsampleSpec>() && last.input.rank == 3) {
    std::get<UpsampleSpec>(next.layer.spec).factor = {next.output[1] / last.input[1],
                                                      next.output[2] / last.input[2]};
  } else {
    return found.push_back(std::move(next));
  }
  next.input = last.input;
  found.pop_back();
  if (!cancels) found.push_back(std::move(next));
}

template <class Spec>
FoundLayer naming(const Arrangement& arrangement, std::size_t step) {
  return {{Spec{{ValueName("v" + std::to_string(arrangement.kept.at(step) + 1))}}}, {}, {}, {}};
}

// A Keep stands between a layer and its neighbour, so a value that is recalled is never folded.
std::vector<FoundLayer> layers_of(Steps& steps, const Arrangement& arrangement,
                                  const std::vector<PlacedStep>& sequence) {
  std::vector<FoundLayer> found;
  for (const PlacedStep& placed : sequence) {
    if (placed.role == PlacedStep::Role::recall) {
      found.push_back(naming<RecallSpec>(arrangement, placed.step));
      continue;
    }
    Step& step = steps[placed.step];
    const Shape input = step.operands.empty() ? Shape{} : steps[step.operands[0]].output;
    FoundLayer next{step.layer, std::move(step.values), input, step.output};
    for (const std::vector<PlacedStep>& branch : placed.branches) {
      std::vector<FoundLayer> body = layers_of(steps, arrangement, branch);
      if (placed.role == PlacedStep::Role::residual) {
        next.layer = {ResidualSpec{}};
        next.body = std::move(body);
      } else if (body.size() == 1) {
        next.body.push_back(std::move(body[0]));
      } else {
        next.body.push_back({{BlockSpec{}}, {}, {}, {}, std::move(body)});
      }
    }
    append(steps, found, std::move(next));
    if (arrangement.kept.contains(placed.step)) {
      found.push_back(naming<KeepSpec>(arrangement, placed.step));
    }
  }
  return found;
}

std::size_t count_values(const std::vector<FoundLayer>& found) {
  std::size_t count = 0;
  for (const FoundLayer& entry : found) count += entry.values.size() + count_values(entry.body);
  return count;
}

std::vector<LayerDescription> collect(std::vector<FoundLayer> found, Numbers& parameters,
                                      Numbers& fixed) {
  std::vector<LayerDescription> layers;
  for (FoundLayer& entry : found) {
    Numbers& values = entry.is<NormalizeSpec, ConstantSpec>() ? fixed : parameters;
    values.insert(values.end(), entry.values.begin(), entry.values.end());
    entry.values = Numbers();
    entry.layer.body = collect(std::move(entry.body), parameters, fixed);
    layers.push_back(std::move(entry.layer));
  }
  return layers;
}

}  // namespace

StoredModel assemble(Steps& steps, const Arrangement& arrangement) {
  StoredModel model;
  Numbers fixed;
  std::vector<FoundLayer> found = layers_of(steps, arrangement, arrangement.sequence);
  if (arrangement.kept.contains(0)) found.insert(found.begin(), naming<KeepSpec>(arrangement, 0));
  model.values.reserve(count_values(found));  // its pages are touched only as the found free theirs
  model.network = {steps[0].output, collect(std::move(found), model.values, fixed)};
  model.values.insert(model.values.end(), fixed.begin(), fixed.end());
  model.is_double = steps.is_double();
  if (!model.is_double) {
    for (double& value : model.values) value = static_cast<float>(value);
  }
  return model;
}

}  // namespace kinglet::detail::onnx_graph
