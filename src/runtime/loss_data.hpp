#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>

#include "src/runtime/executor.hpp"

// What a loss makes of the data, outside the kernels.
namespace kinglet::detail {

// Of one sample, for a loss that takes no labels.
inline Shape target_shape(const Plan& plan, const LossPlan& loss) {
  const auto* sample_loss = std::get_if<SampleLossPlan>(&loss);
  return sample_loss != nullptr ? Shape{sample_loss->target_size} : plan.output_shape;
}

inline bool is_binary(const LossPlan& loss) {
  const auto* elementwise = std::get_if<ElementwiseLossPlan>(&loss);
  return elementwise != nullptr && elementwise->is_binary;
}

inline std::optional<std::int64_t> ignored_label(const LossPlan& loss) {
  const auto* classes = std::get_if<CrossEntropyPlan>(&loss);
  return classes != nullptr ? classes->ignore_label : std::nullopt;
}

template <class T>
std::size_t ignored_samples(const Batch<T>& batch) {
  if (!batch.labels.ignored) return 0;
  std::size_t count = 0;
  for (std::size_t i = 0; i < batch.count; ++i) count += batch.labels[batch.row(i)] < 0 ? 1U : 0U;
  return count;
}

// The sum of each sample's own weight times that of its class, without those that are ignored.
template <class T>
double summed_weight(const LossPlan& loss, const Batch<T>& batch) {
  const auto* classes = std::get_if<CrossEntropyPlan>(&loss);
  if (classes != nullptr && classes->class_weights.empty()) classes = nullptr;
  if (classes == nullptr && batch.weights == nullptr) {
    return static_cast<double>(batch.count - ignored_samples(batch));
  }
  double sum = 0;
  for (std::size_t i = 0; i < batch.count; ++i) {
    const std::size_t row = batch.row(i);
    if (batch.labels.ignored && batch.labels[row] < 0) continue;
    double weight = batch.weights != nullptr ? static_cast<double>(batch.weights[row]) : 1;
    if (classes != nullptr) {
      // A callback of `fit` could have changed a label since it was checked.
      const auto label = static_cast<std::size_t>(batch.labels[row]);
      weight *= classes->class_weights[std::min(label, classes->class_weights.size() - 1)];
    }
    sum += weight;
  }
  return sum;
}

// BatchContext::total_weight for that sum. A batch with no weight gets no loss and no gradient.
inline double divisor_for(double weight) {
  return weight > 0 ? weight : std::numeric_limits<double>::infinity();
}

}  // namespace kinglet::detail
