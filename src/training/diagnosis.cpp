#include "src/training/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "src/runtime/loss_data.hpp"
#include "src/training/bad_values.hpp"

namespace kinglet::detail {
namespace {

template <class T>
class Diagnosis {
 public:
  Diagnosis(TrainerState<T>& trainer, const Batch<T>& batch)
      : trainer_(trainer),
        model_(*trainer.model),
        batch_(batch),
        gradient_(model_.plan.parameter_count) {}

  std::optional<std::string> first_bad_value() {
    for (std::size_t i = 0; i < batch_.count; ++i) {
      auto found = bad_value("x", inputs(i), i);
      if (!found) found = bad_value("y", targets(i), i);
      // A loss may leave a value unused.
      if (found && fails(batch_.part(i, 1))) return found;
    }
    return std::nullopt;
  }

  Cause cause(const UpdateRule& rule) {
    if (const auto found = first_bad_value()) return {*found, true};
    const std::span<const T> parameters = model_.parameters();
    if (auto found = bad_parameter(model_.plan, parameters)) return {*found};
    if (const auto sample = sample_that_fails_alone()) {
      const bool stands_out = most_others_are_moderate(*sample);
      if (stands_out || fails_untrained(*sample)) return {blame(*sample, stands_out), true};
    }
    if (auto found =
            bad_penalties<T>(rule, without_frozen(parameters, trainer_.optimizer.ranges))) {
      return {*found};
    }
    return {fmt::format(
        "training has diverged (the largest parameter has the magnitude {:g}); lower the learning "
        "rate or scale the data",
        largest_magnitude(parameters))};
  }

 private:
  static constexpr double largest = std::numeric_limits<T>::max();

  std::span<const T> values_of(const T* data, int size, std::size_t sample) const {
    if (data == nullptr) return {};
    const auto each = static_cast<std::size_t>(size);
    return {data + batch_.row(sample) * each, each};
  }
  [[nodiscard]] std::span<const T> inputs(std::size_t sample) const {
    return values_of(batch_.inputs, model_.plan.input_size, sample);
  }
  [[nodiscard]] std::span<const T> targets(std::size_t sample) const {
    return values_of(batch_.targets,
                     static_cast<int>(target_shape(model_.plan, trainer_.loss).size()), sample);
  }

  [[nodiscard]] std::optional<std::string> bad_value(std::string_view name,
                                                     std::span<const T> values,
                                                     std::size_t sample) const {
    const auto index = first_not_finite(values);
    if (!index) return std::nullopt;
    return fmt::format("sample {} of {} holds {} at position {}", batch_.row(sample), name,
                       text_of(values[*index]), *index);
  }

  // Whether both the loss and the gradient's squared norm stay within `limit`.
  bool stays_within(double limit, Batch<T> part, const AlignedBuffer<T>& parameters) {
    part.context.total_weight = divisor_for(summed_weight(trainer_.loss, part));
    part.context.uses_running_statistics = true;  // so that each sample stands alone
    part.context.first_sample +=
        part.first - batch_.first;  // Dropout drops what it did in the step
    const double loss = trainer_.executor->gradient(parameters.data(), part, gradient_.data());
    double squared_norm = 0;
    for (const double value : without_frozen<T>(gradient_, trainer_.optimizer.ranges)) {
      squared_norm += value * value;
    }
    return std::abs(loss) <= limit && squared_norm <= limit;
  }
  bool fails(const Batch<T>& part) { return !stays_within(largest, part, model_.stored); }

  // A mean is no larger than that of both its halves, so a failing part has a failing half.
  std::optional<std::size_t> sample_that_fails_alone() {
    Batch<T> part = batch_;
    while (part.count > 1) {
      const std::size_t half = part.count / 2;
      part = fails(part.part(0, half)) ? part.part(0, half) : part.part(half, part.count);
    }
    if (part.count == 0 || !fails(part)) return std::nullopt;
    return part.first - batch_.first;
  }

  // When training diverges, the samples that do not overflow yet are close to it.
  bool most_others_are_moderate(std::size_t sample) {
    constexpr std::size_t most_probes = 16;
    const std::size_t probes = std::min(batch_.count - 1, most_probes);
    std::size_t moderate = 0;
    for (std::size_t i = 0; i < probes; ++i) {
      const std::size_t other = (sample + 1 + i * (batch_.count - 1) / probes) % batch_.count;
      if (stays_within(std::sqrt(largest), batch_.part(other, 1), model_.stored)) {
        ++moderate;
      }
    }
    return 2 * moderate > probes;
  }

  bool fails_untrained(std::size_t sample) {
    return !stays_within(largest, batch_.part(sample, 1),
                         initial_parameters<T>(model_.plan, model_.seed, model_.scheme));
  }

  [[nodiscard]] std::string blame(std::size_t sample, bool stands_out) const {
    return fmt::format(
        "sample {}, whose values reach {:g}, overflows {} or leaves the domain of an activation or "
        "the loss{}",
        batch_.row(sample),
        std::max({largest_magnitude(inputs(sample)), largest_magnitude(targets(sample)),
                  largest_magnitude(values_of(batch_.weights, 1, sample))}),
        precision_name<T>, stands_out || batch_.count == 1 ? "" : ", and many others may too");
  }

  TrainerState<T>& trainer_;
  ModelState<T>& model_;
  Batch<T> batch_;
  std::vector<T> gradient_;
};

}  // namespace

template <class T>
Cause diagnose_step(TrainerState<T>& trainer, Batch<T> batch, const Step& step) {
  batch.context = step.context;
  Cause cause = Diagnosis<T>(trainer, batch).cause(step.rule);
  const bool loss_is_finite = std::isfinite(step.loss);
  cause.text = fmt::format("its {} is not finite ({}): {}",
                           loss_is_finite ? "gradient's squared norm" : "loss",
                           text_of(loss_is_finite ? step.squared_norm : step.loss), cause.text);
  return cause;
}

template <class T>
std::optional<std::string> find_bad_value(TrainerState<T>& trainer, const Batch<T>& batch) {
  return Diagnosis<T>(trainer, batch).first_bad_value();
}

template <class T>
std::string diagnose_gradient(ModelState<T>& model, std::span<const ParameterRange> ranges,
                              const UpdateRule& rule, std::span<const T> gradient) {
  const std::vector<T> used = without_frozen(gradient, ranges);
  if (const auto found = bad_parameter<T>(model.plan, used)) {
    return "its gradient is not finite: that of " + *found;
  }
  if (rule.l1_penalty > 0 || rule.l2_penalty > 0) {
    const std::vector<T> trainable = without_frozen<T>(model.parameters(), ranges);
    if (auto found = bad_parameter<T>(model.plan, trainable)) return *found;
    if (auto found = bad_penalties<T>(rule, trainable)) return *found;
  }
  return fmt::format("its gradient's squared norm is not finite in {}: the values reach {:g}",
                     precision_name<T>, largest_magnitude<T>(used));
}

#define KINGLET_INSTANTIATE(T)                                                            \
  template Cause diagnose_step(TrainerState<T>&, Batch<T>, const Step&);                  \
  template std::optional<std::string> find_bad_value(TrainerState<T>&, const Batch<T>&);  \
  template std::string diagnose_gradient(ModelState<T>&, std::span<const ParameterRange>, \
                                         const UpdateRule&, std::span<const T>)
KINGLET_INSTANTIATE(float);
KINGLET_INSTANTIATE(double);

}  // namespace kinglet::detail
