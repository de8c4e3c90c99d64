#include "bench/compare/onednn_pass.hpp"

namespace comparison {
namespace {

using dnnl::memory;

memory::desc in_any_layout(const memory::dims& shape) {
  return {shape, memory::data_type::f32, memory::format_tag::any};
}

memory::desc batch_of(memory::dim samples, memory::dims shape) {
  shape.insert(shape.begin(), samples);
  return in_any_layout(shape);
}

// oneDNN's descriptions, which the backward passes make with the forward one as a hint.
template <class Forward, class InputGradient, class WeightGradient>
dnnl::primitive_desc choose(const dnnl::engine& engine, const std::string& pass,
                            const typename Forward::desc& forward,
                            const typename InputGradient::desc& input_gradient,
                            const typename WeightGradient::desc& weight_gradient) {
  typename Forward::primitive_desc hint(forward, engine);
  if (pass == "forward") return hint;
  if (pass == "input_gradient") {
    return typename InputGradient::primitive_desc(input_gradient, engine, hint);
  }
  return typename WeightGradient::primitive_desc(weight_gradient, engine, hint);
}

}  // namespace

dnnl::primitive_desc describe_pass(const dnnl::engine& engine, const std::string& pass,
                                   const Json& layer, memory::dim samples) {
  const memory::desc x = batch_of(samples, layer.at("input"));
  const memory::desc y = batch_of(samples, layer.at("output"));
  const memory::desc weights = in_any_layout(layer.at("tensors")[0]);
  const memory::desc biases = in_any_layout(layer.at("tensors")[1]);
  const auto training = dnnl::prop_kind::forward_training;
  if (layer.at("kind") == "Dense") {
    return choose<dnnl::inner_product_forward, dnnl::inner_product_backward_data,
                  dnnl::inner_product_backward_weights>(
        engine, pass, {training, x, weights, biases, y}, {x, weights, y}, {x, weights, biases, y});
  }
  const auto algorithm = dnnl::algorithm::convolution_auto;
  const memory::dims stride{1, 1};
  const memory::dims pad{0, 0};
  return choose<dnnl::convolution_forward, dnnl::convolution_backward_data,
                dnnl::convolution_backward_weights>(
      engine, pass, {training, algorithm, x, weights, biases, y, stride, pad, pad},
      {algorithm, x, weights, y, stride, pad, pad},
      {algorithm, x, weights, biases, y, stride, pad, pad});
}

}  // namespace comparison
