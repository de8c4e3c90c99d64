#include "src/training/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "src/training/settings.hpp"

namespace kinglet::detail {
namespace {

template <class T>
std::optional<std::size_t> first_not_finite(std::span<const T> values) {
  const auto found = std::ranges::find_if(values, [](T value) { return !std::isfinite(value); });
  if (found == values.end()) return std::nullopt;
  return static_cast<std::size_t>(found - values.begin());
}

template <class T>
double largest_magnitude(std::span<const T> values) {
  double largest = 0;
  for (const T value : values) largest = std::max<double>(largest, std::abs(value));
  return largest;
}

// The sign of a NaN differs between processors, and tells the reader nothing.
std::string text_of(double value) { return std::isnan(value) ? "NaN" : fmt::format("{:g}", value); }

std::string name_parameter(const Plan& plan, std::size_t index) {
  std::string owner;
  for (std::size_t layer = 0; layer < plan.layers.size(); ++layer) {
    for (const ParameterTensor& tensor : plan.layers[layer].tensors) {
      if (tensor.offset > index) continue;
      owner = fmt::format("a {} of {}, layer {}", tensor.name, plan.layers[layer].name, layer + 1);
    }
  }
  return fmt::format("parameter {} ({})", index, owner);
}

template <class T>
class Diagnosis {
 public:
  Diagnosis(ModelState<T>& model, Executor<T>& executor, const Batch<T>& batch)
      : model_(model), executor_(executor), batch_(batch), gradient_(model.plan.parameter_count) {}

  std::string cause() {
    for (std::size_t i = 0; i < batch_.count; ++i) {
      if (auto found = bad_value("x", inputs(i), i)) return *found;
      if (auto found = bad_value("y", targets(i), i)) return *found;
    }
    const std::span<const T> parameters = model_.parameters();
    if (const auto index = first_not_finite(parameters)) {
      return fmt::format("{} is {}", name_parameter(model_.plan, *index),
                         text_of(parameters[*index]));
    }
    if (const auto sample = sample_that_fails_alone()) {
      const bool stands_out = most_others_are_moderate(*sample);
      if (stands_out || fails_untrained(*sample)) return blame(*sample, stands_out);
    }
    return fmt::format(
        "training has diverged (the largest parameter has the magnitude {:g}); lower the learning "
        "rate or scale the data",
        largest_magnitude(parameters));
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
    return values_of(batch_.targets, model_.plan.output_size, sample);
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
  bool stays_within(double limit, const Batch<T>& part, const AlignedBuffer<T>& parameters) {
    const double loss = executor_.gradient(parameters.data(), part, gradient_.data());
    double squared_norm = 0;
    for (const double value : gradient_) squared_norm += value * value;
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
    if (!fails(part)) return std::nullopt;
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
                         initial_parameters<T>(model_.plan, model_.seed));
  }

  [[nodiscard]] std::string blame(std::size_t sample, bool stands_out) const {
    return fmt::format(
        "sample {}, whose values reach {:g}, overflows {} or leaves the domain of an activation or "
        "the loss{}",
        batch_.row(sample),
        std::max(largest_magnitude(inputs(sample)), largest_magnitude(targets(sample))),
        precision_name<T>, stands_out || batch_.count == 1 ? "" : ", and many others may too");
  }

  ModelState<T>& model_;
  Executor<T>& executor_;
  Batch<T> batch_;
  std::vector<T> gradient_;
};

}  // namespace

template <class T>
std::string diagnose_step(ModelState<T>& model, Executor<T>& executor, const Batch<T>& batch,
                          const Step& step) {
  const bool loss_is_finite = std::isfinite(step.loss);
  return fmt::format("its {} is not finite ({}): {}",
                     loss_is_finite ? "gradient's squared norm" : "loss",
                     text_of(loss_is_finite ? step.squared_norm : step.loss),
                     Diagnosis<T>(model, executor, batch).cause());
}

template <class T>
std::string diagnose_gradient(const Plan& plan, std::span<const T> gradient) {
  if (const auto index = first_not_finite(gradient)) {
    return fmt::format("its gradient is not finite: that of {} is {}", name_parameter(plan, *index),
                       text_of(gradient[*index]));
  }
  return fmt::format("its gradient's squared norm is not finite in {}: the values reach {:g}",
                     precision_name<T>, largest_magnitude(gradient));
}

#define KINGLET_INSTANTIATE(T)                                                                    \
  template std::string diagnose_step(ModelState<T>&, Executor<T>&, const Batch<T>&, const Step&); \
  template std::string diagnose_gradient(const Plan&, std::span<const T>)
KINGLET_INSTANTIATE(float);
KINGLET_INSTANTIATE(double);

}  // namespace kinglet::detail
