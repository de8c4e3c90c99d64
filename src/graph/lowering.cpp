#include "src/graph/lowering.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/base/shape_text.hpp"

namespace kinglet::detail {
namespace {

std::string text_of(PerAxis size) {
  return size.is_pair ? fmt::format("Size{{{}, {}}}", size.height, size.width)
                      : std::to_string(size.width);
}

int positions_in(Shape shape) { return static_cast<int>(shape.size() / shape[0]); }

void add_linear(LinearOperation linear, Shape weights, LayerBuilder& layer) {
  const double bound = 1 / std::sqrt(static_cast<double>(linear.fan_in()));
  linear.parameters = layer.add_parameters("weight", weights, -bound, bound);
  if (linear.has_bias) layer.add_parameters("bias", {linear.output.channels}, -bound, bound);
  layer.add({linear});
}

}  // namespace

std::string name_of(const DenseSpec& spec) { return fmt::format("Dense<{}>", spec.outputs); }

void lower(const DenseSpec& spec, LayerBuilder& layer) {
  add_linear({.input = image_of(layer.input()),
              .output = image_of(layer.output()),
              .window = {},
              .has_bias = spec.has_bias},
             {spec.outputs, layer.input()[0]}, layer);
}

std::string name_of(const ConvSpec& spec) {
  return fmt::format("Conv<{}, {}>", spec.channels, text_of(spec.sliding.kernel));
}

void lower(const ConvSpec& spec, LayerBuilder& layer) {
  const Shape input = layer.input();
  const Image unpadded = image_of(input);
  const Image padded{unpadded.channels,
                     {static_cast<int>(spec.sliding.vertical(input).padded()),
                      static_cast<int>(spec.sliding.horizontal(input).padded())}};
  if (padded.plane != unpadded.plane) {
    layer.add({PadOperation{unpadded, padded, spec.sliding.pad_before.on(input.rank, 0)}});
  }

  const Window window = spec.sliding.window(input.rank);
  Shape weights{spec.channels, unpadded.channels / spec.groups};
  if (input.rank == 3) weights.append(window.kernel.height);
  weights.append(window.kernel.width);
  add_linear({.input = padded,
              .output = image_of(layer.output()),
              .window = window,
              .groups = spec.groups,
              .has_bias = spec.has_bias},
             weights, layer);
}

std::string name_of(const MaxPoolSpec& spec) {
  return fmt::format("MaxPool<{}>", text_of(spec.sliding.kernel));
}

void lower(const MaxPoolSpec& spec, LayerBuilder& layer) {
  const int rank = layer.input().rank;
  layer.add({MaxPoolOperation{image_of(layer.input()), image_of(layer.output()),
                              spec.sliding.window(rank), spec.sliding.pad_before.on(rank, 0)}});
}

std::string name_of(const AvgPoolSpec& spec) {
  return fmt::format("AvgPool<{}>", text_of(spec.sliding.kernel));
}

void lower(const AvgPoolSpec& spec, LayerBuilder& layer) {
  const int rank = layer.input().rank;
  layer.add({AvgPoolOperation{image_of(layer.input()), image_of(layer.output()),
                              spec.sliding.window(rank), spec.sliding.pad_before.on(rank, 0),
                              spec.sliding.pad_after.on(rank, 0), spec.counts_padding}});
}

std::string name_of(const GlobalAvgPoolSpec& /*spec*/) { return "GlobalAvgPool"; }

void lower(const GlobalAvgPoolSpec& /*spec*/, LayerBuilder& layer) {
  const Image input{layer.input()[0], {1, positions_in(layer.input())}};
  layer.add({AvgPoolOperation{input, image_of(layer.output()), {input.plane, {}, {}}}});
}

std::string name_of(const ReshapeSpec& spec) {
  return fmt::format("Reshape<{}>", join(spec.shape, ", "));
}

std::string name_of(const PermuteSpec& spec) {
  return fmt::format("Permute<{}>", join(spec.axes, ", "));
}

void lower(const PermuteSpec& spec, LayerBuilder& layer) {
  layer.add({PermuteOperation{layer.input(), spec.axes}});
}

std::string name_of(const DropoutSpec& spec) {
  return fmt::format("Dropout<{}>", spec.probability);
}

void lower(const DropoutSpec& spec, LayerBuilder& layer) {
  if (spec.probability > 0) layer.add({DropoutOperation{spec.probability, layer.number()}});
}

std::string name_of(const SoftmaxSpec& spec) { return spec.takes_log ? "LogSoftmax" : "Softmax"; }

void lower(const SoftmaxSpec& spec, LayerBuilder& layer) {
  layer.add({SoftmaxOperation{layer.input()[0], positions_in(layer.input()), spec.takes_log}});
}

std::string name_of(const LayerNormSpec& spec) {
  if (spec == LayerNormSpec{}) return "LayerNorm";
  return fmt::format("LayerNormWithEpsilon<{}>", spec.epsilon);
}

void lower(const LayerNormSpec& spec, LayerBuilder& layer) {
  const int weights = layer.add_parameters("weight", layer.input(), 1, 1);
  layer.add_parameters("bias", layer.input(), 0, 0);
  layer.add({LayerNormOperation{static_cast<int>(layer.input().size()), spec.epsilon, weights}});
}

std::string name_of(const NormalizeSpec& /*spec*/) { return "Normalize"; }

void lower(const NormalizeSpec& /*spec*/, LayerBuilder& layer) {
  const int channels = layer.input()[0];
  const int first = layer.add_fixed("mean", {channels}, 0);
  layer.add_fixed("scale", {channels}, 1);
  layer.add_fixed("shift", {channels}, 0);
  layer.add({NormalizeOperation{channels, positions_in(layer.input()), first}});
}

std::string name_of(const CustomSpec& spec) { return std::string(spec.name); }

void lower(const CustomSpec& spec, LayerBuilder& layer) {
  const int first = layer.next_parameter();
  for (const Parameter& tensor : spec.parameters(layer.input())) {
    layer.add_parameters(std::string(tensor.name), tensor.shape, tensor.low, tensor.high);
  }
  layer.add({CustomOperation{spec, layer.input(), layer.output(), first,
                             layer.next_parameter() - first}});
}

}  // namespace kinglet::detail
