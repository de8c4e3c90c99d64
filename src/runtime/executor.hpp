#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <kinglet/detail/label_span.hpp>
#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/device.hpp>
#include <memory>
#include <optional>
#include <span>

#include "src/graph/plan.hpp"
#include "src/runtime/update_rule.hpp"

namespace kinglet::detail {

// What a pass needs to know of the whole batch, of which it may have been given only a part.
struct BatchContext {
  double total_weight = 0;  // what the summed loss is divided by; 0 means the count of samples
  std::optional<std::uint64_t> dropout_key = {};  // without one, Dropout is off
  std::size_t first_sample = 0;                   // Dropout numbers the samples from here

  // For Executor::gradient: which parameters are frozen, and whether their gradient may be left
  // undefined. A BatchNorm that is frozen uses its running statistics, as all do with the last.
  std::span<const ParameterRange> ranges = {};
  bool skips_frozen = false;
  bool uses_running_statistics = false;
};

// Some samples of a data set in the caller's layout, already checked.
template <class T>
struct Batch {
  const T* inputs = nullptr;
  const T* targets = nullptr;  // for `backward`, the gradient of the outputs
  LabelSpan labels;            // in place of targets
  const std::size_t* order = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;
  const T* weights = nullptr;  // one for each row of the data set, or none
  BatchContext context = {};

  // Where the batch's sample `index` stands in the data set.
  [[nodiscard]] std::size_t row(std::size_t index) const {
    return order != nullptr ? order[first + index] : first + index;
  }

  // Up to `most` samples from `start` on.
  [[nodiscard]] Batch part(std::size_t start, std::size_t most) const {
    Batch result = *this;
    result.first += start;
    result.count = std::min(most, count - start);
    return result;
  }

  // Where batch `index` starts. After the last batch comes the first again.
  [[nodiscard]] std::size_t batch_start(std::size_t index, std::size_t batch_size) const {
    return count == 0 ? 0 : index % ((count - 1) / batch_size + 1) * batch_size;
  }
  [[nodiscard]] Batch batch(std::size_t index, std::size_t batch_size) const {
    return part(batch_start(index, batch_size), batch_size);
  }
};

struct Score {
  double loss = 0;          // the batch's mean
  std::size_t correct = 0;  // labels that were predicted; for a binary loss, elements
};

// The values are the executor's own. The caller may change them, until the next pass.
template <class T>
struct LentGradient {
  double loss = 0;
  std::span<T> values;
};

// Null where the caller does not want it.
template <class T>
struct BackwardOutputs {
  T* parameter_gradient = nullptr;
  T* input_gradient = nullptr;
  bool accumulate = false;  // add to both, rather than overwrite them
};

// One step of a run: the caller gives its rule, and gets back what it measured.
struct Step {
  UpdateRule rule;
  BatchContext context = {};  // in place of the data's
  double loss = 0;            // with the rule's penalties
  double squared_norm = 0;    // before clipping
};

// Runs one plan on one device. `parameters` holds Plan::stored_count() values, and a gradient
// Plan::parameter_count. An executor serves one call at a time.
template <class T>
class Executor {
 public:
  virtual ~Executor() = default;

  virtual void forward(const T* parameters, const Batch<T>& batch, T* outputs) = 0;
  virtual void backward(const T* parameters, const Batch<T>& batch, BackwardOutputs<T> outputs) = 0;

  // In the rest, an executor that was given no loss takes the mean of the outputs for it.
  virtual Score evaluate(const T* parameters, const Batch<T>& batch) = 0;
  virtual LentGradient<T> lend_gradient(const T* parameters, const Batch<T>& batch) = 0;
  double gradient(const T* parameters, const Batch<T>& batch, T* gradient) {
    const auto [loss, values] = lend_gradient(parameters, batch);
    std::copy(values.begin(), values.end(), gradient);
    return loss;
  }

  // Step i trains on data.batch(i, batch_size). Returns how many updates were made: it
  // stops, with that step measured but not applied, at a loss or squared norm that is not finite.
  virtual std::size_t train(T* parameters, OptimizerState<T>& state, const Batch<T>& data,
                            std::size_t batch_size, std::span<Step> steps) = 0;

  // Moves BatchNorm's running statistics as `train` does, for the batch of the last call, which
  // must have been for a gradient.
  virtual void move_statistics(T* parameters) = 0;

  // A promise that these whole data sets stay as they are until the next call of `keep`, so that a
  // device may copy them once. An empty list ends it, and does not throw.
  virtual void keep(std::span<const Batch<T>> /*data_sets*/) {}
};

struct ExecutorOptions {
  int threads = 0;  // 0 means all
  Device device = Device::cpu;
  bool direct_convolution = false;

  bool operator==(const ExecutorOptions&) const = default;
};

}  // namespace kinglet::detail
