#pragma once

#include <cstdint>
#include <kinglet/detail/sample/plans.hpp>

// A Dense whose inputs and outputs both lie across the lanes, so that it needs no broadcast and a
// small one never leaves the registers. Diagonal k of the weights multiplies, in each lane, the
// input from lane ^ k. Fewer outputs than lanes are summed in several lanes each, which are then
// added up.
namespace kinglet::detail::sample {

struct DiagonalStep {
  static constexpr int widest_block = 8;  // in vectors of outputs

  int inputs = 1;
  int outputs = 1;
  int lanes = 1;
  // How many lanes a vector's values take before they repeat: a power of two.
  int input_period = 1;
  int output_period = 1;
  bool rectifies = false;

  [[nodiscard]] constexpr int input_vectors() const { return (inputs - 1) / input_period + 1; }
  [[nodiscard]] constexpr int output_vectors() const { return (outputs - 1) / lanes + 1; }
  [[nodiscard]] constexpr int diagonals() const {
    return input_period < output_period ? input_period : output_period;
  }
  // For each vector of outputs.
  [[nodiscard]] constexpr int products() const { return input_vectors() * diagonals(); }
  [[nodiscard]] constexpr std::int64_t packed_size() const {
    return (products() + std::int64_t{1}) * output_vectors() * lanes;
  }
};

constexpr int period_of(int count, int lanes) {
  int period = 1;
  while (period < count && period < lanes) period *= 2;
  return period;
}

// Inputs that the caller may have just written one by one are read so too, since a vector would
// wait for those stores. So are any that would leave much of their last vector empty.
constexpr DiagonalStep plan_diagonals(const DenseStep& dense, int lanes, bool reads_callers) {
  DiagonalStep step{dense.inputs,
                    dense.outputs,
                    lanes,
                    period_of(dense.inputs, lanes),
                    period_of(dense.outputs, lanes),
                    dense.fused == Fused::relu};
  const int spare = step.products() - dense.inputs;
  if (reads_callers ? spare >= 0 || dense.inputs <= 4 : spare * step.output_vectors() > 16) {
    step.input_period = 1;
  }
  return step;
}

// To [block][the biases, then each vector of inputs and its diagonals][vector of outputs][lane].
// `biases` may be null. The compiler runs this, and GCC is slow unless it writes in order.
template <class T>
constexpr void pack_diagonals(const DiagonalStep step, const T* weights, const T* biases,
                              T* packed) {
  constexpr int most = DiagonalStep::widest_block * widest_vector;
  const int inputs = step.inputs;
  const int mask = step.input_period - 1;
  const int size = step.output_vectors() * step.lanes;
  int to = 0;
  for (int first = 0; first < size; first += DiagonalStep::widest_block * step.lanes) {
    int rows[most] = {};  // where the weights of each lane's output start, or -1
    int width = 0;
    for (; width < DiagonalStep::widest_block * step.lanes && first + width < size; ++width) {
      const int lane = width % step.lanes;
      const int output = first + width - lane + lane % step.output_period;
      const bool is_first = lane < step.output_period;
      const bool is_used = output < step.outputs && (is_first || lane <= mask);
      rows[width] = is_used ? output * inputs : -1;
      packed[to++] = is_used && is_first && biases != nullptr ? biases[output] : 0;
    }
    for (int product = 0; product < step.products(); ++product) {
      const int start = product / step.diagonals() * step.input_period + product % step.diagonals();
      for (int i = 0; i < width; ++i) {
        const int input = start ^ (i & mask);
        packed[to++] = input < inputs && rows[i] >= 0 ? weights[rows[i] + input] : 0;
      }
    }
  }
}

}  // namespace kinglet::detail::sample
