#pragma once

// Follows a LayerNorm that is spelt out in small operators. PyTorch writes (x - mean) / deviation,
// and TensorFlow x r + (bias - mean r). The small operators become steps as any do, which nothing
// needs once the LayerNorm is complete.

#include "src/formats/onnx/steps.hpp"

namespace kinglet::detail::onnx_graph {

struct Call;

// What a value is to a LayerNorm. r is gain / sqrt(variance + epsilon).
struct Moment {
  enum class Kind {
    centred,       // x - mean
    squared,       // (x - mean)^2
    variance,      // variance + epsilon
    deviation,     // its square root
    inverse,       // r
    scaled_input,  // x r
    scaled_mean,   // mean r
    offset,        // bias - mean r
    zero,          // the mean of x - mean, or its square, by which Keras corrects the variance
  };
  Kind kind = Kind::centred;
  std::size_t source = 0;  // the step that gives x
  Integers shape;          // of x
  double epsilon = 0;
  Constant gain = {};
  Constant bias = {};
  Integers own_shape = {};
};

// Takes the result of an element-wise node or a mean. Gives it back, or the LayerNorm that it is.
PendingValue follow_layer_norm(const Call& call, const PendingValue& result);

// Over the whole sample. `gain` and `bias` may be null.
PendingValue add_layer_norm(Steps& steps, const PendingValue& input, double epsilon,
                            const Tensor* gain, const Tensor* bias);

}  // namespace kinglet::detail::onnx_graph
