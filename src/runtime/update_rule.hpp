#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "src/base/aligned_buffer.hpp"
#include "src/graph/passes.hpp"

namespace kinglet::detail {

// The settings of one update, already checked.
struct UpdateRule {
  double learning_rate = 0;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  double weight_decay = 0;
  bool decouples_decay = false;  // AdamW

  bool is_sgd = false;  // which has no betas and no epsilon
  double momentum = 0;
  bool nesterov = false;

  double l1_penalty = 0;  // times the sum of the trainable parameters' magnitudes
  double l2_penalty = 0;  // times the sum of their squares
  double max_norm = std::numeric_limits<double>::infinity();  // of the gradient, with penalties
};

struct ParameterRange {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool frozen = false;
  std::uint64_t missed_steps = 0;  // while it was frozen; Adam's corrections count only the others
};

// Replaces `runs` with those that are frozen.
inline void frozen_runs(std::span<const ParameterRange> ranges, std::vector<StoredRun>& runs) {
  runs.clear();
  for (const ParameterRange& range : ranges) {
    if (!range.frozen) continue;
    const auto begin = static_cast<int>(range.begin);
    if (runs.empty() || runs.back().end() != begin) runs.push_back({begin, 0});
    runs.back().count += static_cast<int>(range.end) - begin;
  }
}

// What an optimizer remembers between updates.
template <class T>
struct OptimizerState {
  explicit OptimizerState(std::size_t parameter_count)
      : first_moment(parameter_count),
        second_moment(parameter_count),
        ranges{{0, parameter_count}} {}

  void count_steps(std::uint64_t count) {
    steps += count;
    for (ParameterRange& range : ranges) range.missed_steps += range.frozen ? count : 0;
  }

  AlignedBuffer<T> first_moment;  // or Sgd's velocity
  AlignedBuffer<T> second_moment;
  std::uint64_t steps = 0;             // updates made so far
  std::vector<ParameterRange> ranges;  // in order, and covering every parameter
};

}  // namespace kinglet::detail
