#pragma once

#include <cstddef>
#include <kinglet/detail/expression.hpp>
#include <kinglet/detail/geometry.hpp>
#include <kinglet/detail/network_description.hpp>
#include <kinglet/detail/shape.hpp>
#include <string>
#include <variant>
#include <vector>

namespace kinglet::detail {

// Dense and Conv. Dense is the case of a 1x1 plane; padding is a PadOperation before this one.
struct LinearOperation {
  Image input;
  Image output;
  Window window;
  int groups = 1;
  bool has_bias = true;
  int parameters = 0;  // where the weights start; the biases follow them

  [[nodiscard]] int fan_in() const { return input.channels / groups * window.kernel.area(); }
  [[nodiscard]] int weight_count() const { return output.channels * fan_in(); }
};

// Surrounds each plane with zeros.
struct PadOperation {
  Image input;
  Image output;
  Extent before;
};

// Taps that fall outside the input take no part.
struct MaxPoolOperation {
  Image input;
  Image output;
  Window window;
  Extent pad_before;
};

// The mean of each window. Taps in the padding add nothing, but may count.
struct AvgPoolOperation {
  Image input;
  Image output;
  Window window;
  Extent pad_before = {0, 0};
  Extent pad_after = {0, 0};
  bool counts_padding = true;
};

// Axis i of the output is axis axes[i] of the input.
struct PermuteOperation {
  Shape input;
  Shape axes;
};

struct DropoutOperation {
  double probability = 0;
  int stream = 0;  // differs between the Dropouts of a network
};

// Over the classes of [class][position].
struct SoftmaxOperation {
  int classes = 1;
  int positions = 1;
  bool takes_log = false;
};

struct LayerNormOperation {
  int size = 0;
  double epsilon = 0;
  int parameters = 0;  // where the weights start; the biases follow them
};

// (x - mean) * scale + shift, for each channel of [channel][position].
struct NormalizeOperation {
  int channels = 1;
  int positions = 1;
  int fixed = 0;  // where its values start, counted from the first parameter

  [[nodiscard]] int means() const { return fixed; }
  [[nodiscard]] int scales() const { return fixed + channels; }
  [[nodiscard]] int shifts() const { return fixed + 2 * channels; }
};

// The two ends of a Residual, which nest as brackets do. A join adds what its fork was given.
struct ForkOperation {};
struct JoinOperation {};

struct CustomOperation {
  CustomSpec spec;
  Shape input;
  Shape output;
  int parameters = 0;
  int parameter_count = 0;
};

// A function of one input, applied to each of `size` values.
struct ActivationOperation {
  int size = 0;
  Expression function;
};

// Reads what the operation before it wrote.
struct Operation {
  std::variant<LinearOperation, PadOperation, MaxPoolOperation, AvgPoolOperation, PermuteOperation,
               DropoutOperation, SoftmaxOperation, LayerNormOperation, NormalizeOperation,
               ForkOperation, JoinOperation, CustomOperation, ActivationOperation>
      kind;
  int layer = 0;  // its place in Plan::layers, counted from 1
};

// A run of the parameters, which start uniform in [low, high).
struct ParameterTensor {
  std::string name;  // such as "weight" or "bias"
  Shape shape;
  std::size_t offset = 0;
  double low = 0;
  double high = 0;
};

struct PlannedLayer {
  LayerDescription description;
  std::string name;  // as in "Conv<16, 5>"
  Shape input;
  Shape output;
  std::vector<ParameterTensor> tensors;
  std::vector<ParameterTensor> fixed = {};  // stored after all parameters, and not trained
  int depth = 0;                            // how many Residuals it stands in
  int inner_count = 0;  // of a Residual: how many of the layers that follow stand in it
};

// A network as plain values: all that executors know of it. Every size is per sample.
struct Plan {
  int input_size = 0;
  int output_size = 0;
  std::size_t parameter_count = 0;
  std::vector<Operation> operations;

  // What the operations were made from. Executors have no need of it.
  Shape input_shape = {};
  Shape output_shape = {};
  std::vector<PlannedLayer> layers = {};  // each Residual comes before the layers in it

  // Values that a model stores after its parameters, and that training leaves alone.
  std::size_t fixed_count = 0;

  [[nodiscard]] std::size_t stored_count() const { return parameter_count + fixed_count; }
};

}  // namespace kinglet::detail
