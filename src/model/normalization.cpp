#include <algorithm>
#include <cmath>
#include <kinglet/normalization.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/model/data_checks.hpp"
#include "src/model/make_executor.hpp"
#include "src/model/model_state.hpp"

namespace kinglet::detail {
namespace {

constexpr std::string_view call = "set_normalization";

// Welford's running moments, in which equal values have a variance of exactly 0.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    const double offset = value - mean;
    mean += offset / ++count;
    squares += offset * (value - mean);
  }
};

template <class T>
void check_finite(const Values<T>& x, int input_size) {
  const std::span values(x.begin(), x.size);
  const auto bad = std::ranges::find_if(values, [](T value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const auto index = bad - values.begin();
  fail("{}: sample {} of x holds {} at position {}", call, index / input_size,
       std::isnan(*bad) ? "NaN" : "an infinity", index % input_size);
}

// Of each channel that reaches the plan's operation `index`.
template <class T>
std::vector<Moments> measure(Plan plan, std::size_t index, const T* stored, const Batch<T>& batch) {
  const auto normalize = std::get<NormalizeOperation>(plan.operations[index].kind);
  plan.operations.resize(index);
  plan.output_size = normalize.channels * normalize.positions;
  const auto executor = make_executor<T>(plan, std::nullopt, {});

  constexpr std::size_t values_at_once = std::size_t{1} << 20;
  const auto size = static_cast<std::size_t>(plan.output_size);
  const std::size_t samples_at_once =
      std::clamp<std::size_t>(values_at_once / size, 1, batch.count);
  std::vector<T> values(samples_at_once * size);
  std::vector<Moments> channels(static_cast<std::size_t>(normalize.channels));
  for (std::size_t first = 0; first < batch.count; first += samples_at_once) {
    const Batch<T> part = batch.part(first, samples_at_once);
    executor->forward(stored, part, values.data());
    const T* value = values.data();
    for (std::size_t sample = 0; sample < part.count; ++sample) {
      for (Moments& channel : channels) {
        for (int position = 0; position < normalize.positions; ++position) channel.add(*value++);
      }
    }
  }
  return channels;
}

template <class T>
void set_from(const std::vector<Moments>& channels, const Operation& operation, T* stored) {
  const auto& normalize = std::get<NormalizeOperation>(operation.kind);
  for (int channel = 0; const Moments& moments : channels) {
    if (!std::isfinite(moments.squares)) {
      fail("{}: channel {} of the input of Normalize (layer {}) has no finite variance", call,
           channel, operation.layer);
    }
    const auto scale = static_cast<T>(1 / std::sqrt(moments.squares / moments.count));
    stored[normalize.means() + channel] = static_cast<T>(moments.mean);
    stored[normalize.scales() + channel] = std::isfinite(scale) ? scale : 1;
    stored[normalize.shifts() + channel] = 0;
    ++channel;
  }
}

}  // namespace

template <class T>
void standardize(const ModelCore<T>& model, const Values<T>& x) {
  ModelState<T>& state = *model.state(call);
  const Plan& plan = state.plan;
  if (plan.fixed_count == 0) fail("{}: the network has no Normalize layer", call);
  const Batch<T> batch = checked_inputs(call, plan, x);
  check_finite(x, plan.input_size);

  // Each Normalize sees the earlier ones as newly set; the model changes only once all are.
  const FlushSubnormals standard_mode;
  AlignedBuffer<T> stored = state.stored;
  for (std::size_t index = 0; index < plan.operations.size(); ++index) {
    const Operation& operation = plan.operations[index];
    if (!std::holds_alternative<NormalizeOperation>(operation.kind)) continue;
    set_from(measure(plan, index, stored.data(), batch), operation, stored.data());
  }
  std::copy_n(stored.data() + plan.parameter_count, plan.fixed_count,
              state.stored.data() + plan.parameter_count);
}

template void standardize(const ModelCore<float>&, const Values<float>&);
template void standardize(const ModelCore<double>&, const Values<double>&);

}  // namespace kinglet::detail
