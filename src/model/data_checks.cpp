#include "src/model/data_checks.hpp"

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "src/base/fail.hpp"
#include "src/runtime/loss_data.hpp"

namespace kinglet::detail {
namespace {

void check_labels(std::string_view call, const Labels& labels, std::size_t count, int classes,
                  std::optional<std::int64_t> ignored) {
  check_contiguous({call, "y"}, labels.layout);
  const LabelSpan& span = labels.span;
  if (span.size != count) {
    fail("{}: x holds {} samples but y holds {} labels", call, count, span.size);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t label = span[i];
    if ((label >= 0 && label < classes) || label == ignored) continue;
    fail(
        "{}: sample {} has the label {}, but the network has {} outputs, so labels go from 0 to "
        "{}{}",
        call, i,
        span.is_signed ? std::to_string(label) : std::to_string(static_cast<std::uint64_t>(label)),
        classes, classes - 1,
        label < 0 && !ignored ? "; CrossEntropy{.ignore_label} leaves such samples out" : "");
  }
}

// A NaN is left to the diagnosis of the step, as with any other loss.
template <class T>
void check_probabilities(std::string_view call, const Values<T>& y, int each) {
  for (std::size_t i = 0; i < y.size; ++i) {
    const T target = y.begin()[i];
    if (target < 0 || target > 1) {
      fail("{}: sample {} has the target {}, but BinaryCrossEntropy takes targets from 0 to 1",
           call, i / static_cast<std::size_t>(each), target);
    }
  }
}

template <class T>
void check_weights(std::string_view call, const Values<T>& weights, std::size_t count) {
  check_contiguous({call, "weights"}, weights.layout);
  if (weights.size != count) {
    fail("{}: x holds {} samples but there are {} weights", call, count, weights.size);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const T weight = weights.begin()[i];
    if (weight >= 0 && std::isfinite(weight)) continue;
    fail("{}: sample {} has the weight {}, but weights must be finite and not negative", call, i,
         weight);
  }
}

}  // namespace

void check_parameter_count(Argument argument, std::size_t size, const DataLayout& layout,
                           const Plan& plan) {
  check_contiguous(argument, layout);
  if (size == plan.parameter_count) return;
  fail("{}: {} holds {} values, but the model has {} parameters", argument.call, argument.name,
       size, plan.parameter_count);
}

template <class T>
Batch<T> checked_inputs(std::string_view call, const Plan& plan, const Values<T>& x) {
  const auto each = static_cast<std::size_t>(plan.input_size);
  if (x.size == 0) {
    fail("{}: x is empty (0 values); a batch needs at least one sample of {}", call, each);
  }
  check_layout({call, "x"}, x.layout, plan.input_shape);
  if (x.size % each != 0) {
    fail("{}: x holds {} values, which is no multiple of the {} in one sample", call, x.size, each);
  }
  Batch<T> batch;
  batch.inputs = x.begin();
  batch.count = x.size / each;
  return batch;
}

template <class T>
Batch<T> checked_batch(std::string_view call, const Plan& plan, const LossPlan& loss,
                       Samples<T> samples, bool may_be_empty) {
  Batch<T> batch;
  if (samples.x.size != 0 || !may_be_empty) batch = checked_inputs(call, plan, samples.x);
  if (const Labels* labels = samples.y.labels) {
    check_labels(call, *labels, batch.count, plan.output_size, ignored_label(loss));
    batch.labels = labels->span;
    batch.labels.ignored = ignored_label(loss);
  } else {
    const Values<T>& y = *samples.y.values;
    check_samples({call, "y"}, y.size, y.layout, target_shape(plan, loss), batch.count);
    if (is_binary(loss)) check_probabilities(call, y, plan.output_size);
    batch.targets = y.begin();
  }
  if (samples.weights != nullptr) {
    check_weights(call, *samples.weights, batch.count);
    batch.weights = samples.weights->begin();
  }
  return batch;
}

#define KINGLET_INSTANTIATE(T)                                                       \
  template Batch<T> checked_inputs(std::string_view, const Plan&, const Values<T>&); \
  template Batch<T> checked_batch(std::string_view, const Plan&, const LossPlan&, Samples<T>, bool)
KINGLET_INSTANTIATE(float);
KINGLET_INSTANTIATE(double);

}  // namespace kinglet::detail
