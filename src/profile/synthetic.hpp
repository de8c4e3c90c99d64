#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/base/aligned_buffer.hpp"
#include "src/runtime/executor.hpp"

namespace kinglet::detail {

// Random parameters and samples for a plan, for checks and benchmarks. Every value is exact in
// float, so both precisions see the same problem. The samples' arrays have no spare capacity.
template <class T>
struct SyntheticProblem {
  SyntheticProblem(const Plan& plan, const LossPlan& loss, std::size_t sample_count,
                   std::uint64_t seed = 0);

  [[nodiscard]] Batch<T> batch() const;

  std::size_t samples;
  AlignedBuffer<T> parameters;
  std::vector<T> inputs;
  std::vector<T> targets;  // empty if there are labels
  std::vector<int> labels;
  double total_weight = 0;  // of all samples; a part of batch() needs its own summed_weight
};

}  // namespace kinglet::detail
