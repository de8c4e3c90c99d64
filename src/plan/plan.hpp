#pragma once

#include <cstddef>
#include <kinglet/detail/expression.hpp>
#include <kinglet/detail/geometry.hpp>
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

// A function of one input, applied to each of `size` values.
struct ActivationOperation {
  int size = 0;
  Expression function;
};

// Reads what the operation before it wrote.
struct Operation {
  std::variant<LinearOperation, PadOperation, MaxPoolOperation, ActivationOperation> kind;
  int layer = 0;  // counted from 1
};

// A network as plain values: all that executors know of it. Every size is per sample.
struct Plan {
  int input_size = 0;
  int output_size = 0;
  std::size_t parameter_count = 0;
  std::vector<Operation> operations;
};

}  // namespace kinglet::detail
