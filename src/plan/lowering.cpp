#include "src/plan/lowering.hpp"

#include <fmt/format.h>

#include <cmath>

namespace kinglet::detail {
namespace {

std::string text_of(PerAxis size) {
  return size.is_pair ? fmt::format("Size{{{}, {}}}", size.height, size.width)
                      : std::to_string(size.width);
}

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

}  // namespace kinglet::detail
