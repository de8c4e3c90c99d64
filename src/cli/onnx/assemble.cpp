// Turns a run of steps into layers, folding and fusing neighbours.

#include <algorithm>
#include <cmath>
#include <span>

#include "src/cli/onnx/steps.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

struct Piece {
  LayerDescription layer;
  Numbers values;
  Shape input;
  Shape output;
  std::vector<Piece> body = {};

  template <class... Specs>
  [[nodiscard]] bool is() const {
    return (std::holds_alternative<Specs>(layer.spec) || ...);
  }
};

// Null unless the piece is a Dense or a Conv that has no activation yet.
bool* bias_flag_of_linear(Piece& piece) {
  if (piece.layer.activation) return nullptr;
  if (auto* dense = std::get_if<DenseSpec>(&piece.layer.spec)) return &dense->has_bias;
  if (auto* conv = std::get_if<ConvSpec>(&piece.layer.spec)) return &conv->has_bias;
  return nullptr;
}

// Makes `before` do the work of the Normalize after it, if it can.
bool fold(Steps& steps, Piece& before, const Piece& normalize) {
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
  } else if (before.is<LayerNormSpec>()) {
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
bool fuse(std::vector<Piece>& pieces, const Piece& apply) {
  const auto last = std::find_if(pieces.rbegin(), pieces.rend(), [](const Piece& piece) {
    return !piece.is<FlattenSpec, ReshapeSpec, PermuteSpec>();
  });
  if (last == pieces.rend() || bias_flag_of_linear(*last) == nullptr) return false;
  last->layer.activation = apply.layer.activation;
  return true;
}

void append(Steps& steps, std::vector<Piece>& pieces, Piece next) {
  if (pieces.empty()) return pieces.push_back(std::move(next));
  Piece& last = pieces.back();
  if (next.is<ApplySpec>() && fuse(pieces, next)) return;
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
  } else {
    return pieces.push_back(std::move(next));
  }
  next.input = last.input;
  pieces.pop_back();
  if (!cancels) pieces.push_back(std::move(next));
}

std::vector<Piece> pieces_of(Steps& steps, const std::vector<std::size_t>& path) {
  std::vector<Piece> pieces;
  for (const std::size_t index : path) {
    Step& step = steps[index];
    append(steps, pieces,
           {step.layer, std::move(step.values), steps[step.parent].output, step.output,
            pieces_of(steps, step.body)});
  }
  return pieces;
}

std::size_t count_values(const std::vector<Piece>& pieces) {
  std::size_t count = 0;
  for (const Piece& piece : pieces) count += piece.values.size() + count_values(piece.body);
  return count;
}

std::vector<LayerDescription> collect(std::vector<Piece> pieces, Numbers& parameters,
                                      Numbers& fixed) {
  std::vector<LayerDescription> layers;
  for (Piece& piece : pieces) {
    Numbers& values = piece.is<NormalizeSpec>() ? fixed : parameters;
    values.insert(values.end(), piece.values.begin(), piece.values.end());
    piece.values = Numbers();
    piece.layer.body = collect(std::move(piece.body), parameters, fixed);
    layers.push_back(std::move(piece.layer));
  }
  return layers;
}

}  // namespace

StoredModel assemble(Steps& steps, const std::vector<std::size_t>& path) {
  StoredModel model;
  Numbers fixed;
  std::vector<Piece> pieces = pieces_of(steps, path);
  model.values.reserve(
      count_values(pieces));  // its pages are touched only as the pieces free theirs
  model.network = {steps[0].output, collect(std::move(pieces), model.values, fixed)};
  model.values.insert(model.values.end(), fixed.begin(), fixed.end());
  return model;
}

}  // namespace kinglet::detail::onnx_graph
