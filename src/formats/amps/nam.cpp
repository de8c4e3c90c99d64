#include "src/formats/amps/nam.hpp"

#include <algorithm>
#include <iterator>

#include "src/base/fail.hpp"

namespace kinglet::detail::amps {
namespace {

// A new minor version may lay the weights out differently.
void check_version(const JsonValue& version) {
  for (const std::string_view known : {"0.5.", "0.6.", "0.7."}) {
    if (version.text().starts_with(known)) return;
  }
  refuse_choice(version, "versions 0.5 to 0.7");
}

// A cell has one matrix, for its input and then h; one bias; and its initial h and c.
Layers read_cell(int inputs, int hidden, WeightList& weights) {
  const std::int64_t rows = 4LL * hidden;
  const Numbers all = weights.take(rows * (inputs + hidden + 1LL) + 2LL * hidden);
  if (all.empty()) return {};
  Numbers parameters;
  Numbers hidden_weights;
  auto next = all.begin();
  for (std::int64_t row = 0; row < rows; ++row, next += inputs + hidden) {
    parameters.insert(parameters.end(), next, next + inputs);
    hidden_weights.insert(hidden_weights.end(), next + inputs, next + inputs + hidden);
  }
  append(parameters, hidden_weights);
  parameters.insert(parameters.end(), next, next + rows);
  parameters.insert(parameters.end(), static_cast<std::size_t>(rows), 0);
  parameters.insert(parameters.end(), next + rows, all.end());
  return recurrent(Cell::lstm, {.hidden = hidden, .has_initial_state = true},
                   std::move(parameters));
}

Amp read_lstm(const JsonValue& config, WeightList& weights, const FileLimits& limits) {
  Amp amp{size_from(config.member("input_size"))};
  const int hidden = size_from(config.member("hidden_size"));
  const int count = size_from(config.member("num_layers"));
  check_layer_count(static_cast<std::size_t>(count), limits);
  for (int i = 0; i < count; ++i) {
    amp.layers += read_cell(i == 0 ? amp.channels : hidden, hidden, weights);
  }
  amp.layers += weights.take_conv({hidden, size_from(config, "out_channels", 1)});
  return amp;
}

JsonValue largest_submodel(const JsonValue& config) {
  const JsonValue list = config.member("submodels");
  JsonValue largest = list.element(0);
  for (std::size_t i = 1; i < list.length(); ++i) {
    const JsonValue next = list.element(i);
    if (next.member("max_value").real() >= largest.member("max_value").real()) largest = next;
  }
  return largest.member("model");
}

Amp read_model(const JsonValue& root, const FileLimits& limits, bool may_be_container) {
  check_version(root.member("version"));
  const JsonValue architecture = root.member("architecture");
  const std::string& kind = architecture.text();
  Amp amp;
  if (kind == "SlimmableContainer" && may_be_container) {
    amp = read_model(largest_submodel(root.member("config")), limits, false);
  } else if (kind == "WaveNet" || kind == "LSTM") {
    WeightList weights(root.member("weights"));
    amp = (kind == "LSTM" ? read_lstm : read_wavenet)(root.member("config"), weights, limits);
    weights.finish();
  } else {
    refuse_choice(architecture, "WaveNet, LSTM, and a SlimmableContainer of those");
  }
  // Its own library writes -1 for a rate that it does not know.
  const std::optional<JsonValue> rate = given(root, "sample_rate");
  if (rate && rate->real() != -1) amp.sample_rate = rate->positive();
  return amp;
}

}  // namespace

Numbers WeightList::take(std::int64_t count) {
  const std::int64_t first = taken_;
  taken_ = std::min(first + count, largest_size + 1);
  if (taken_ > std::ssize(all_)) return {};
  return {all_.begin() + first, all_.begin() + taken_};
}

Layers WeightList::take_conv(const ConvSize& size) {
  if (size.inputs % size.groups != 0 || size.outputs % size.groups != 0) {
    fail("it has a convolution from {} to {} channels in {} groups, which must divide both",
         size.inputs, size.outputs, size.groups);
  }
  const std::int64_t count = capped_product({size.outputs, size.inputs / size.groups, size.kernel});
  return causal_conv(size, take(count + (size.has_bias ? size.outputs : 0)));
}

void WeightList::finish() const {
  if (taken_ == std::ssize(all_)) return;
  list_.refuse(fmt::format("has {} weights, but its config needs {}{}", all_.size(), taken_,
                           taken_ > largest_size ? " or more" : ""));
}

Amp read_nam(const JsonValue& root, const FileLimits& limits) {
  return read_model(root, limits, true);
}

}  // namespace kinglet::detail::amps
