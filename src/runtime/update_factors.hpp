#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "src/runtime/update_rule.hpp"
#include "src/schedule/kernel_list.hpp"

namespace kinglet::detail {

// The kernels' factors for a range's update `number`, counted from 1.
template <class T>
UpdateFactors<T> update_factors(const UpdateRule& rule, std::uint64_t number) {
  const auto correction = [&](double beta) {
    return rule.is_sgd ? 1 : 1 - std::pow(beta, static_cast<double>(number));
  };
  const double direct_decay = rule.decouples_decay ? rule.weight_decay : 0;
  return {
      .l1_penalty = static_cast<T>(rule.l1_penalty),
      .l2_penalty = static_cast<T>(rule.l2_penalty),
      .max_norm = static_cast<T>(std::min<double>(rule.max_norm, std::numeric_limits<T>::max())),
      .step_size = static_cast<T>(rule.learning_rate / correction(rule.beta1)),
      .weight_decay = static_cast<T>(rule.weight_decay - direct_decay),
      .shrink = static_cast<T>(1 - rule.learning_rate * direct_decay),
      .momentum = static_cast<T>(rule.momentum),
      .beta1_complement = static_cast<T>(1 - rule.beta1),
      .beta2 = static_cast<T>(rule.beta2),
      .beta2_complement = static_cast<T>(1 - rule.beta2),
      .root_correction = static_cast<T>(1 / std::sqrt(correction(rule.beta2))),
      .epsilon = static_cast<T>(rule.epsilon),
      .method = !rule.is_sgd    ? adam_method
                : rule.nesterov ? nesterov_method
                                : sgd_method};
}

// Cuts the ranges that are not frozen at every multiple of `size`.
inline void cut_chunks(std::span<const ParameterRange> ranges, std::size_t size,
                       std::vector<ParameterChunk>& chunks) {
  chunks.clear();
  for (const ParameterRange& range : ranges) {
    for (std::size_t begin = range.begin, end = 0; !range.frozen && begin < range.end;
         begin = end) {
      end = std::min(range.end, (begin / size + 1) * size);
      chunks.push_back({static_cast<int>(begin), static_cast<int>(end - begin),
                        static_cast<int>(&range - ranges.data())});
    }
  }
}

}  // namespace kinglet::detail
