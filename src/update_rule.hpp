#pragma once

#include <cstddef>
#include <cstdint>

#include "src/aligned_buffer.hpp"

namespace kinglet::detail {

// The settings of one update, already checked.
struct UpdateRule {
  double learning_rate = 0;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  double weight_decay = 0;
};

// What an optimizer remembers between updates.
template <class T>
struct OptimizerState {
  explicit OptimizerState(std::size_t parameter_count)
      : first_moment(padded_count(parameter_count)), second_moment(padded_count(parameter_count)) {}

  AlignedBuffer<T> first_moment;
  AlignedBuffer<T> second_moment;
  std::uint64_t steps = 0;  // updates made so far
};

}  // namespace kinglet::detail
