#include <algorithm>
#include <cmath>
#include <kinglet/normalization.hpp>
#include <limits>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/model/data_checks.hpp"
#include "src/model/make_executor.hpp"
#include "src/model/model_state.hpp"

namespace kinglet::detail {
namespace {

constexpr std::string_view call = "set_normalization";

// Welford's running moments of one channel.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();

  void add(double value) {
    const double offset = value - mean;
    mean += offset / ++count;
    squares += offset * (value - mean);
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }

  // The standard deviation, or 1 where dividing by that would only blow up rounding errors in T.
  template <class T>
  [[nodiscard]] double spread() const {
    constexpr double rounding = 16 * std::numeric_limits<T>::epsilon();
    const double deviation = std::sqrt(squares / count);
    const bool is_constant =
        highest - lowest <= rounding * std::abs(mean) || deviation < std::numeric_limits<T>::min();
    return is_constant ? 1 : deviation;
  }
};

// The values are whole samples of [channel][position].
template <class T>
void add_samples(std::span<const T> values, Shape sample, std::vector<Moments>& channels) {
  channels.resize(static_cast<std::size_t>(sample[0]));
  const auto positions = sample.size() / sample[0];
  for (auto value = values.begin(); value != values.end();) {
    for (Moments& channel : channels) {
      for (auto left = positions; left > 0; --left) channel.add(*value++);
    }
  }
}

template <class T>
void check_finite(std::string_view name, const Values<T>& samples, int size) {
  const std::span values(samples.begin(), samples.size);
  const auto bad = std::ranges::find_if(values, [](T value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const auto index = bad - values.begin();
  fail("{}: sample {} of {} holds {} at position {}", call, index / size, name,
       std::isnan(*bad) ? "NaN" : "an infinity", index % size);
}

bool is_normalize(const PlannedLayer& layer) {
  return std::holds_alternative<NormalizeSpec>(layer.description.spec);
}

// A plan whose output is the input of Plan::layers[index], a Normalize.
Plan cut_before(Plan plan, std::size_t index) {
  const int number = static_cast<int>(index) + 1;
  plan.graph.output =
      std::ranges::find(plan.graph.operations, number, &Operation::layer)->inputs[0];
  plan.output_size = static_cast<int>(plan.layers[index].input.size());
  return plan;
}

// Of each channel that reaches Plan::layers[index].
template <class T>
std::vector<Moments> measure(const Plan& whole, std::size_t index, const T* stored,
                             const Batch<T>& batch) {
  const Plan plan = cut_before(whole, index);
  const auto executor = make_executor<T>(plan, std::nullopt, {});
  constexpr std::size_t values_at_once = std::size_t{1} << 20;
  const auto size = static_cast<std::size_t>(plan.output_size);
  const std::size_t samples_at_once =
      std::clamp<std::size_t>(values_at_once / size, 1, batch.count);
  std::vector<T> values(samples_at_once * size);
  std::vector<Moments> channels;
  for (std::size_t first = 0; first < batch.count; first += samples_at_once) {
    const Batch<T> part = batch.part(first, samples_at_once);
    executor->forward(stored, part, values.data());
    add_samples<T>({values.data(), part.count * size}, whole.layers[index].input, channels);
  }
  return channels;
}

// A Normalize computes (x - mean) * scale + shift.
template <class T>
void set_channel(const PlannedLayer& layer, std::size_t channel, double mean, double scale,
                 double shift, T* stored) {
  stored[layer.fixed[0].offset + channel] = static_cast<T>(mean);
  stored[layer.fixed[1].offset + channel] = static_cast<T>(scale);
  stored[layer.fixed[2].offset + channel] = static_cast<T>(shift);
}

template <class T>
void set_from_inputs(const Plan& plan, std::size_t index, const Batch<T>& batch, T* stored) {
  for (std::size_t channel = 0; const Moments& moments : measure(plan, index, stored, batch)) {
    if (!std::isfinite(moments.squares)) {
      fail("{}: channel {} of the input of Normalize (layer {}) has no finite variance", call,
           channel, index + 1);
    }
    set_channel(plan.layers[index], channel++, moments.mean, 1 / moments.spread<T>(), 0, stored);
  }
}

// Returns the scale of each output.
template <class T>
std::vector<double> set_from_targets(const Plan& plan, const Values<T>& y, std::size_t samples,
                                     T* stored) {
  const PlannedLayer& last = plan.layers.back();
  if (!is_normalize(last) || last.depth > 0) {
    fail("{}: to scale the targets, end the Chain with a Normalize", call);
  }
  check_samples({call, "y"}, y.size, y.layout, last.output, samples);
  check_finite("y", y, plan.output_size);
  std::vector<Moments> channels;
  add_samples<T>({y.begin(), y.size}, last.output, channels);
  std::vector<double> scales;
  for (std::size_t channel = 0; const Moments& moments : channels) {
    if (!std::isfinite(moments.squares)) {
      fail("{}: channel {} of y has no finite variance", call, channel);
    }
    set_channel(last, channel++, 0, moments.spread<T>(), moments.mean, stored);
    scales.resize(channel * std::size_t(plan.output_size) / channels.size(), moments.spread<T>());
  }
  return scales;
}

}  // namespace

template <class T>
std::vector<double> standardize(const ModelCore<T>& model, const Values<T>& x, const Values<T>* y) {
  ModelState<T>& state = *model.state(call);
  const Plan& plan = state.plan;
  if (std::ranges::none_of(plan.layers, is_normalize)) {
    fail("{}: the network has no Normalize layer", call);
  }
  const Batch<T> batch = checked_inputs(call, plan, x);
  check_finite("x", x, plan.input_size);

  // Each Normalize sees the earlier ones as newly set; the model changes only once all are.
  const FlushSubnormals standard_mode;
  AlignedBuffer<T> stored = state.stored;
  std::vector<double> scales;
  if (y != nullptr) scales = set_from_targets(plan, *y, batch.count, stored.data());
  const std::size_t end = plan.layers.size() - (y != nullptr ? 1 : 0);
  for (std::size_t index = 0; index < end; ++index) {
    if (is_normalize(plan.layers[index])) set_from_inputs(plan, index, batch, stored.data());
  }
  std::copy_n(stored.data() + plan.parameter_count, plan.fixed_count,
              state.stored.data() + plan.parameter_count);
  return scales;
}

template std::vector<double> standardize(const ModelCore<float>&, const Values<float>&,
                                         const Values<float>*);
template std::vector<double> standardize(const ModelCore<double>&, const Values<double>&,
                                         const Values<double>*);

}  // namespace kinglet::detail
