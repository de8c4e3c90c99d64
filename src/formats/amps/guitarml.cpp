// GuitarML's files: the settings and the state_dict of PyTorch's `rec`, an LSTM or a GRU, and
// `lin`.

#include <algorithm>
#include <set>
#include <utility>

#include "src/base/fail.hpp"
#include "src/formats/amps/formats.hpp"

namespace kinglet::detail::amps {

Amp read_guitarml(const JsonValue& root, const FileLimits& limits) {
  const JsonValue settings = root.member("model_data");
  if (const auto model = given(settings, "model"); model && model->text() != "SimpleRNN") {
    refuse_choice(*model, "SimpleRNN");
  }
  const JsonValue unit = settings.member("unit_type");
  if (unit.text() != "LSTM" && unit.text() != "GRU") refuse_choice(unit, "LSTM and GRU");
  const Cell cell = unit.text() == "LSTM" ? Cell::lstm : Cell::gru;
  const int hidden = size_from(settings.member("hidden_size"));
  const int outputs = size_from(settings.member("output_size"));
  const int count = size_from(settings, "num_layers", 1);
  check_layer_count(static_cast<std::size_t>(count), limits);

  const JsonValue tensors = root.member("state_dict");
  std::set<std::string> taken;
  Numbers values;
  const auto take = [&](const std::string& name, std::initializer_list<int> shape) {
    append(values, tensor_from(tensors.member(name), shape));
    taken.insert(name);
  };
  Amp amp{size_from(settings.member("input_size"))};
  const int rows = op::Scan{cell, 1, hidden}.rows();
  for (int i = 0; i < count; ++i) {
    take(fmt::format("rec.weight_ih_l{}", i), {rows, i == 0 ? amp.channels : hidden});
    take(fmt::format("rec.weight_hh_l{}", i), {rows, hidden});
    take(fmt::format("rec.bias_ih_l{}", i), {rows});
    take(fmt::format("rec.bias_hh_l{}", i), {rows});
    amp.layers += recurrent(cell, {hidden}, std::exchange(values, {}));
  }
  const std::optional<JsonValue> bias = given(settings, "bias_fl");
  const bool has_bias = tensors.has("lin.bias") || (bias && count_from(*bias) != 0);
  take("lin.weight", {outputs, hidden});
  if (has_bias) take("lin.bias", {outputs});
  amp.layers += causal_conv({hidden, outputs, has_bias}, std::move(values));
  tensors.for_each_member([&](const std::string& name, const JsonValue& tensor) {
    if (!taken.contains(name)) tensor.refuse("belongs to no layer of its model_data");
  });

  // So many of the first inputs are added to the output.
  if (const auto skip = given(settings, "skip"); skip && count_from(*skip) != 0) {
    const int added = std::min(count_from(*skip), amp.channels);
    amp.layers = branches(AddSpec{}, {std::move(amp.layers), channels(0, added)});
  }
  if (const auto rate = given(settings, "sample_rate")) amp.sample_rate = rate->positive();
  return amp;
}

}  // namespace kinglet::detail::amps
