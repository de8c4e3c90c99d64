// RTNeural's files: a list of Keras' layers, each with its weights as Keras holds them.

#include <algorithm>
#include <cmath>
#include <kinglet/activations.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/formats/amps/formats.hpp"

namespace kinglet::detail::amps {
namespace {

// Shapes end in the channels, and other sizes may be lists of one.
int last_size(const JsonValue& value) {
  if (!value.is_list()) return size_from(value);
  if (value.length() > 3) value.refuse("has four dimensions, and 2-D layers are not supported");
  return size_from(value.element(std::max<std::size_t>(value.length(), 1) - 1));
}

std::size_t tensor_count(const JsonValue& weights, std::size_t one, std::size_t other) {
  const std::size_t count = weights.length();
  if (count != one && count != other) {
    weights.refuse(fmt::format("has {} tensors of weights, but its layer needs {}", count, other));
  }
  return count;
}

Layers read_activation(const JsonValue& layer) {
  const std::optional<JsonValue> activation = given(layer, "activation");
  const std::string name = activation ? activation->text() : "";
  if (!activation || name.empty() || name == "linear") return {};
  if (name == "tanh") return amps::apply(Tanh{});
  if (name == "relu") return amps::apply(Relu{});
  if (name == "sigmoid") return amps::apply(Sigmoid{});
  if (name == "elu") return amps::apply(Elu{});
  if (name == "softmax") return amps::layer(SoftmaxSpec{});
  refuse_choice(*activation, "tanh, relu, sigmoid, elu and softmax");
}

// A kernel is [tap][input][output], and a dense layer's has no taps.
Layers read_linear(const JsonValue& layer, ConvSize size, bool is_conv) {
  const JsonValue weights = layer.member("weights");
  size.has_bias = tensor_count(weights, 1, 2) == 2;
  Numbers kernel;
  if (is_conv) {
    size.kernel = last_size(layer.member("kernel_size"));
    size.dilation = last_size(layer.member("dilation"));
    size.groups = size_from(layer, "groups", 1);
    if (const auto strides = given(layer, "strides"); strides && last_size(*strides) != 1) {
      strides->refuse("must be 1: a stream gives one frame for each frame");
    }
    if (size.inputs % size.groups != 0) layer.member("groups").refuse("must divide the channels");
    kernel =
        tensor_from(weights.element(0), {size.kernel, size.inputs / size.groups, size.outputs});
  } else {
    kernel = tensor_from(weights.element(0), {size.inputs, size.outputs});
  }
  const auto outputs = static_cast<std::size_t>(size.outputs);
  const auto taps = static_cast<std::size_t>(size.kernel);
  const std::size_t inputs = kernel.size() / outputs / taps;
  Numbers parameters(kernel.size());
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    parameters[i] = kernel[(i % taps * inputs + i / taps % inputs) * outputs + i / taps / inputs];
  }
  if (size.has_bias) append(parameters, tensor_from(weights.element(1), {size.outputs}));
  return causal_conv(size, std::move(parameters)) + read_activation(layer);
}

// Keras has a GRU's first two gates the other way round, and one bias for an LSTM.
Layers read_recurrent(const JsonValue& layer, Cell cell, int inputs, int hidden) {
  const std::optional<JsonValue> activation = given(layer, "activation");
  if (activation && !activation->text().empty() && activation->text() != "tanh") {
    refuse_choice(*activation, "recurrent layers with tanh");
  }
  const JsonValue weights = layer.member("weights");
  tensor_count(weights, 3, 3);
  const int rows = op::Scan{cell, inputs, hidden}.rows();
  const JsonValue biases = weights.element(2);
  if (cell == Cell::gru && biases.length() != 2) {
    biases.refuse("must be two lists; a GRU with reset_after=False is not supported");
  }
  Numbers parameters;
  const auto add = [&](Numbers tensor) {
    const std::ptrdiff_t gate = std::ssize(tensor) / 3;
    if (cell == Cell::gru)
      std::swap_ranges(tensor.begin(), tensor.begin() + gate, tensor.begin() + gate);
    append(parameters, tensor);
  };
  add(transposed(tensor_from(weights.element(0), {inputs, rows}), inputs));
  add(transposed(tensor_from(weights.element(1), {hidden, rows}), hidden));
  add(tensor_from(cell == Cell::gru ? biases.element(0) : biases, {rows}));
  add(cell == Cell::gru ? tensor_from(biases.element(1), {rows})
                        : Numbers(static_cast<std::size_t>(rows)));
  return recurrent(cell, {hidden}, std::move(parameters));
}

// Its weight and bias, if it has them, come before the mean and the variance.
Layers read_batch_norm(const JsonValue& layer, int channels) {
  const JsonValue weights = layer.member("weights");
  const std::size_t count = tensor_count(weights, 2, 4);
  const auto pair_at = [&](std::size_t first) {
    Numbers both = tensor_from(weights.element(first), {channels});
    append(both, tensor_from(weights.element(first + 1), {channels}));
    return both;
  };
  Numbers parameters = pair_at(0);
  if (count == 2) std::fill(std::fill_n(parameters.begin(), channels, 1), parameters.end(), 0);
  return amps::layer(BatchNormSpec{layer.member("epsilon").real()}, parameters, pair_at(count - 2));
}

Layers read_layer(const JsonValue& layer, int& channels) {
  const JsonValue type = layer.member("type");
  const std::string& kind = type.text();
  const bool is_linear = kind == "dense" || kind == "time-distributed-dense" || kind == "conv1d";
  if (is_linear || kind == "gru" || kind == "lstm") {
    const int inputs = std::exchange(channels, last_size(layer.member("shape")));
    if (is_linear) return read_linear(layer, {inputs, channels}, kind == "conv1d");
    return read_recurrent(layer, kind == "gru" ? Cell::gru : Cell::lstm, inputs, channels);
  }
  if (kind == "batchnorm") return read_batch_norm(layer, channels);
  if (kind == "activation") return read_activation(layer);
  if (kind == "prelu") {
    const JsonValue slopes = layer.member("weights").element(0);
    return leaky(tensor_from(slopes, {1, slopes.element(0).length() == 1 ? 1 : channels}));
  }
  refuse_choice(
      type, "dense, time-distributed-dense, conv1d, gru, lstm, prelu, batchnorm and activation");
}

Layers read_gain(const JsonValue& root, const std::string& key) {
  const std::optional<JsonValue> decibels = given(root, key);
  return decibels ? scaled_by(std::pow(10, decibels->real() / 20)) : Layers{};
}

// AIDA-X adds gains, a skip connection and a sample rate. Channels after the first are knobs.
void read_aida_settings(const JsonValue& root, int outputs, Amp& amp) {
  if (const auto skip = given(root, "in_skip"); skip && count_from(*skip) != 0) {
    if (count_from(*skip) != 1 || outputs != 1) skip->refuse("must be 0, or 1 with one output");
    amp.layers = branches(AddSpec{}, {std::move(amp.layers), channels(0, 1)});
  }
  Layers gain = read_gain(root, "in_gain");
  if (amp.channels > 1 && !gain.list.empty()) {
    gain = branches(ConcatSpec{}, {channels(0, 1) + gain, channels(1, amp.channels)});
  }
  amp.layers = std::move(gain) + std::move(amp.layers) + read_gain(root, "out_gain");

  const std::optional<JsonValue> metadata = given(root, "metadata");
  std::optional<JsonValue> rate =
      metadata && metadata->is_object() ? given(*metadata, "samplerate") : std::nullopt;
  if (!rate) rate = given(root, "samplerate");
  if (rate && rate->is_text()) rate = JsonValue::parse(rate->text(), "its sample rate", {});
  if (rate) amp.sample_rate = rate->positive();
}

}  // namespace

Amp read_rtneural(const JsonValue& root, const FileLimits& limits) {
  Amp amp{last_size(root.member("in_shape"))};
  const JsonValue layers = root.member("layers");
  check_layer_count(layers.length(), limits);
  int channels = amp.channels;
  for (std::size_t i = 0; i == 0 || i < layers.length(); ++i) {
    amp.layers += read_layer(layers.element(i), channels);
  }
  read_aida_settings(root, channels, amp);
  return amp;
}

}  // namespace kinglet::detail::amps
