#pragma once

#include <kinglet/detail/custom_functions.hpp>
#include <kinglet/detail/geometry.hpp>
#include <kinglet/detail/graph/move.hpp>
#include <kinglet/detail/graph/scan.hpp>
#include <kinglet/detail/shape.hpp>

// What layers are built from. A primitive states the geometry of its own operands, so a value has
// only a size and a reshape is no operation. Each takes one value and gives one, unless it says
// otherwise. Offsets count from the first of a model's stored values.
namespace kinglet::detail {

using ValueId = int;

// A value of a graph, in the shape that a layer gave it.
struct Tensor {
  ValueId id = -1;
  Shape shape;
};

// Parameters start uniform in [low, high), or else within 1 / sqrt(fan_in) of 0.
struct Start {
  double low = 0;
  double high = low;
  int fan_in = 0;
};

namespace op {

// Dense and Conv. Dense is the case of a 1x1 plane; padding is a Move before this.
struct Linear {
  Image input;
  Image output;
  Window window;
  int groups = 1;
  bool has_bias = true;
  int parameters = 0;        // where the weights start; the biases follow them
  double counted_flops = 0;  // those of the Conv that it stands for, if it is not one itself

  [[nodiscard]] constexpr int fan_in() const {
    return input.channels / groups * window.kernel.area();
  }
  [[nodiscard]] constexpr int weight_count() const { return output.channels * fan_in(); }
  [[nodiscard]] constexpr int parameter_count() const {
    return weight_count() + (has_bias ? output.channels : 0);
  }
  // For one sample, in any of its three passes.
  [[nodiscard]] constexpr double flops() const {
    return 2.0 * weight_count() * output.plane.area();
  }
};

// From the output of `linear` to its input, with no bias.
struct LinearTranspose {
  Linear linear;
};

// One of the graph's functions, on the same element of each of any number of values.
struct Map {
  int function = 0;
  bool is_of_sample = false;  // each element is an argument, or a result, of its own
};

// Of two values.
struct Sum {};

// Any number of values, one after another.
struct Concat {};

// Some of the model's stored values, the same for each sample. It takes no value.
struct Parameters {
  int first = 0;
};

// Taps in the padding take no part.
struct WindowMax {
  Pooling pooling;
};

// Taps in the padding add nothing, but may count in an average.
struct WindowSum {
  Pooling pooling;
  bool averages = true;
  bool transposed = false;
};

// Bits that are set with this probability. It takes no value.
struct RandomMask {
  double probability = 0;
  int stream = 0;      // differs between the masks of a network
  Strips strips = {};  // if its result is in strips
};

// A value times one of two factors, as its second operand, a mask, says.
struct ScaleByBits {
  double where_set = 0;
  double elsewhere = 1;
  bool is_dropout = false;  // then both factors are 1 in a pass that has no Dropout
};

// (x - mean) * scale + shift for each channel, with fixed values.
struct ScaleChannels {
  Planes planes;
  int fixed = 0;
  bool only_scales = false;

  [[nodiscard]] constexpr int means() const { return fixed; }
  [[nodiscard]] constexpr int scales() const { return fixed + planes.channels; }
  [[nodiscard]] constexpr int shifts() const { return fixed + 2 * planes.channels; }
};

// Over the channels, at each position.
struct Softmax {
  Planes planes;
  bool takes_log = false;
};

// Standardises each row of [rows][size], with a weight and a bias for each place in a row.
struct LayerNorm {
  int rows = 1;
  int size = 0;
  double epsilon = 0;
  int weights = -1;  // -1 for none
  int biases = -1;
};

// Standardises each channel, with a weight and a bias for each.
struct BatchNorm {
  Planes planes;
  double epsilon = 0;
  double momentum = 0;
  int parameters = 0;       // the weights, then the biases
  int running = 0;          // the means, then the variances
  bool uses_batch = false;  // its statistics, and not the running ones
  Strips strips = {};       // if its operand is in strips
};

// A user's own code.
struct Host {
  CustomCode code;
  Shape input;
  Shape output;
  int parameters = 0;
  int parameter_count = 0;
};

}  // namespace op
}  // namespace kinglet::detail
