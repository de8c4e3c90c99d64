#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/cpu/instruction_set.hpp"
#include "src/update_rule.hpp"

namespace kinglet::detail {

// The two passes over the parameters that end a step. Every array holds padded_count() values.
template <class T>
class CpuUpdate {
 public:
  // `threads` is at least 1.
  CpuUpdate(std::size_t parameter_count, int threads, InstructionSet set);

  // Adds the other buffers to the first, in order, and returns the sum's squared norm.
  double sum(std::span<T* const> gradients);

  // Makes one update and counts it in `state`.
  void apply(const UpdateRule& rule, const T* gradient, T* parameters, OptimizerState<T>& state);

 private:
  template <class Function>
  void for_each_range(const Function& function);

  std::size_t count_;
  int threads_;
  InstructionSet set_;
  std::vector<double> squared_norms_;  // of each range
};

}  // namespace kinglet::detail
