#pragma once

#include <utility>

#include "tests/support/reference.hpp"

namespace kinglet::test {

// The values of a pass, by int.
class Tensors {
 public:
  explicit Tensors(const LayerPass& pass)
      : pass_(pass), output_(static_cast<std::size_t>(pass.layer.output.size())) {}

  [[nodiscard]] double input(int index) const { return pass_.input[std::size_t(index)]; }

  [[nodiscard]] double stored(const detail::ParameterTensor& tensor, int index) const {
    return pass_.parameters[tensor.offset + std::size_t(index)];
  }
  [[nodiscard]] bool backward() const { return pass_.output_gradient != nullptr; }

  void add_value(int output, double value) { output_[std::size_t(output)] += value; }

  // The derivative of an output by an input, or by a weight.
  void add_slope(int output, int input, double slope) {
    if (backward()) (*pass_.input_gradient)[std::size_t(input)] += gradient(output) * slope;
  }
  void add_weight_slope(int output, int weight, double slope) {
    const std::size_t at = pass_.layer.tensors[0].offset + std::size_t(weight);
    if (backward()) (*pass_.parameter_gradient)[at] += gradient(output) * slope;
  }

  // output += factor * input
  void add_input(int output, int index, double factor = 1) {
    add_value(output, factor * input(index));
    add_slope(output, index, factor);
  }

  // output += weight * input
  void add_product(int output, int weight, int index) {
    add_input(output, index, stored(pass_.layer.tensors[0], weight));
    add_weight_slope(output, weight, input(index));
  }

  // output += bias
  void add_bias(int output, int bias) {
    const std::size_t at = pass_.layer.tensors.back().offset + std::size_t(bias);
    output_[std::size_t(output)] += pass_.parameters[at];
    if (backward()) (*pass_.parameter_gradient)[at] += gradient(output);
  }

  Values& output() { return output_; }
  Values take_output() { return std::move(output_); }

 private:
  [[nodiscard]] double gradient(int output) const {
    return (*pass_.output_gradient)[std::size_t(output)];
  }

  const LayerPass& pass_;
  Values output_;
};

// The layers that work on the planes of [channels][length] or [channels][height][width].
void run(const detail::ConvSpec& spec, const LayerPass& pass, Tensors& tensors);
void run(const detail::ConvTransposeSpec& spec, const LayerPass& pass, Tensors& tensors);
void run(const detail::MaxPoolSpec& spec, const LayerPass& pass, Tensors& tensors);
void run(const detail::AvgPoolSpec& spec, const LayerPass& pass, Tensors& tensors);
void run(const detail::PaddingSpec& spec, const LayerPass& pass, Tensors& tensors);
void run(const detail::UpsampleSpec& spec, const LayerPass& pass, Tensors& tensors);

void run(const detail::RecurrentSpec& spec, const LayerPass& pass, Tensors& tensors);

}  // namespace kinglet::test
