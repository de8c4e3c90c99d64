// A WaveNet is arrays of dilated layers. Each layer mixes the network's input in, adds to a
// residual signal, and adds to a sum, the head. An array ends in a Conv of that sum, which starts
// the next array's, and the last is the output.

#include <kinglet/activations.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/formats/amps/nam.hpp"

namespace kinglet::detail::amps {
namespace {

// A setting is one for all of an array's layers, or a list with one for each.
std::optional<JsonValue> for_layer(const JsonValue& array, const std::string& key,
                                   std::size_t index) {
  std::optional<JsonValue> setting = given(array, key);
  if (!setting || !setting->is_list()) return setting;
  const std::size_t count = array.member("dilations").length();
  if (setting->length() != count) {
    setting->refuse(fmt::format("has {} entries, for {} dilations", setting->length(), count));
  }
  return setting->element(index).is_null() ? std::nullopt : std::optional(setting->element(index));
}

JsonValue needed_for_layer(const JsonValue& array, const std::string& key, std::size_t index) {
  const std::optional<JsonValue> setting = for_layer(array, key, index);
  if (!setting) array.refuse(fmt::format("lacks \"{}\"", key));
  return *setting;
}

void check_array(const JsonValue& array) {
  array.for_each_member([](const std::string& key, const JsonValue& film) {
    if (!key.ends_with("_film") || film.is_null()) return;
    const bool is_active =
        film.is_flag() ? film.flag() : !film.has("active") || film.member("active").flag();
    if (is_active) film.refuse("is active, and FiLM is not supported");
  });
  check_members(array, {"input_size",
                        "condition_size",
                        "channels",
                        "bottleneck",
                        "head",
                        "head_size",
                        "head_bias",
                        "kernel_size",
                        "kernel_sizes",
                        "dilations",
                        "activation",
                        "gated",
                        "gating_mode",
                        "secondary_activation",
                        "groups_input",
                        "groups_input_mixin",
                        "layer1x1",
                        "head1x1",
                        "slimmable",
                        "conv_pre_film",
                        "conv_post_film",
                        "input_mixin_pre_film",
                        "input_mixin_post_film",
                        "activation_pre_film",
                        "activation_post_film",
                        "layer1x1_post_film",
                        "head1x1_post_film"});
  if (given(array, "kernel_size") && given(array, "kernel_sizes")) {
    array.refuse(R"(has both "kernel_size" and "kernel_sizes")");
  }
}

std::string gating_of(const JsonValue& array, std::size_t index) {
  const std::optional<JsonValue> mode = for_layer(array, "gating_mode", index);
  if (!mode) return given(array, "gated") && array.member("gated").flag() ? "gated" : "none";
  const std::string& name = mode->text();
  if (name != "none" && name != "gated" && name != "blended") {
    refuse_choice(*mode, "none, gated and blended");
  }
  return name;
}

// A gate takes twice `width` channels, of which the second half weighs the first.
Layers read_activation(const JsonValue& array, std::size_t index, int width) {
  Layers first = read_nam_activation(needed_for_layer(array, "activation", index), width);
  const std::string gating = gating_of(array, index);
  if (gating == "none") return first;
  const std::optional<JsonValue> secondary = for_layer(array, "secondary_activation", index);
  Layers gate = channels(width, 2 * width) +
                (secondary ? read_nam_activation(*secondary, width) : amps::apply(Sigmoid{}));
  first = channels(0, width) + std::move(first);
  if (gating == "gated") return branches(MultiplySpec{}, {first, gate});
  Layers blend = branches(CombineSpec{}, {first, gate, channels(0, width)});
  blend.list[0].activation = trace_functor<3>([](Traced active, Traced share, Traced plain) {
    return share * active + (1 - share) * plain;
  });
  return blend;
}

class WaveNetReader {
 public:
  WaveNetReader(int inputs, WeightList& weights)
      : inputs_(inputs), signal_(inputs), weights_(weights) {}

  [[nodiscard]] int head_channels() const { return head_; }

  // From the signal to the head.
  Layers read_array(const JsonValue& array) {
    check_array(array);
    expect(array.member("input_size"), signal_);
    expect(array.member("condition_size"), inputs_);
    const int channels = size_from(array.member("channels"));
    Layers all = weights_.take_conv({signal_, channels, false});
    signal_ = channels;
    if (array.member("dilations").length() == 0) array.refuse("has no dilations");
    for (std::size_t i = 0; i < array.member("dilations").length(); ++i)
      all += read_layer(array, i);

    ConvSize size{head_};
    if (const std::optional<JsonValue> head = given(array, "head")) {
      check_members(*head, {"out_channels", "bias", "kernel_size", "head_dilation"});
      size = {head_, size_from(head->member("out_channels")), head->member("bias").flag(),
              size_from(head->member("kernel_size")), size_from(*head, "head_dilation", 1)};
    } else {
      size = {head_, size_from(array.member("head_size")), array.member("head_bias").flag()};
    }
    head_ = size.outputs;
    return std::move(all) + keep("signal") + recall("head") + weights_.take_conv(size);
  }

 private:
  static void expect(const JsonValue& size, int channels) {
    if (size_from(size) == channels) return;
    size.refuse(fmt::format("is {}, but it is given {} channels", size_from(size), channels));
  }

  Layers read_layer(const JsonValue& array, std::size_t index) {
    const int width = size_from(array, "bottleneck", signal_);
    const int mixed = gating_of(array, index) == "none" ? width : 2 * width;
    const char* const kernel = given(array, "kernel_sizes") ? "kernel_sizes" : "kernel_size";
    const Layers dilated = weights_.take_conv(
        {signal_, mixed, true, size_from(needed_for_layer(array, kernel, index)),
         size_from(array.member("dilations").element(index)), size_from(array, "groups_input", 1)});
    const Layers mixin = weights_.take_conv(
        {inputs_, mixed, false, 1, 1, size_from(array, "groups_input_mixin", 1)});
    Layers body = branches(AddSpec{}, {dilated, recall("input") + mixin}) +
                  read_activation(array, index, width);

    const std::optional<JsonValue> back = given(array, "layer1x1");
    const bool has_residual = !back || back->member("active").flag();
    const int groups = back ? size_from(*back, "groups", 1) : 1;
    const Layers residual =
        has_residual ? weights_.take_conv({width, signal_, true, 1, 1, groups}) : Layers{};
    const Layers to_head = add_to_head(array, width);
    if (!has_residual) return keep("signal") + std::move(body) + to_head + recall("signal");
    return container(ResidualSpec{},
                     std::move(body) + keep("active") + to_head + recall("active") + residual);
  }

  Layers add_to_head(const JsonValue& array, int width) {
    Layers layers;
    if (const auto conv = given(array, "head1x1"); conv && conv->member("active").flag()) {
      const int inputs = std::exchange(width, size_from(conv->member("out_channels")));
      layers = weights_.take_conv({inputs, width, true, 1, 1, size_from(*conv, "groups", 1)});
    }
    if (head_ != 0 && head_ != width) {
      array.refuse(fmt::format("adds {} channels to a head of {}", width, head_));
    }
    if (std::exchange(head_, width) != 0) layers += branches(AddSpec{}, {{}, recall("head")});
    return std::move(layers) + keep("head");
  }

  int inputs_;
  int signal_;    // its channels so far
  int head_ = 0;  // the same, or 0 before the first layer
  WeightList& weights_;
};

// Activations and Convs in turn, behind the last array.
Layers read_head(const JsonValue& head, int inputs, WeightList& weights, const FileLimits& limits) {
  check_members(head, {"in_channels", "channels", "out_channels", "kernel_sizes", "activation"});
  const JsonValue kernels = head.member("kernel_sizes");
  check_layer_count(kernels.length(), limits);
  Layers layers;
  for (std::size_t i = 0; i == 0 || i < kernels.length(); ++i) {
    const int outputs =
        size_from(head.member(i + 1 < kernels.length() ? "channels" : "out_channels"));
    layers += read_nam_activation(head.member("activation"), inputs);
    layers += weights.take_conv(
        {std::exchange(inputs, outputs), outputs, true, size_from(kernels.element(i))});
  }
  return layers;
}

}  // namespace

Amp read_wavenet(const JsonValue& config, WeightList& weights, const FileLimits& limits) {
  check_members(config, {"layers", "head", "head_scale", "in_channels"});
  Amp amp{size_from(config, "in_channels", 1), keep("input")};
  WaveNetReader reader(amp.channels, weights);
  const JsonValue arrays = config.member("layers");
  for (std::size_t i = 0, layers = 0; i == 0 || i < arrays.length(); ++i) {
    check_layer_count(layers += arrays.element(i).member("dilations").length(), limits);
    if (i > 0) amp.layers += keep("head") + recall("signal");
    amp.layers += reader.read_array(arrays.element(i));
  }
  const std::optional<JsonValue> head = given(config, "head");
  Layers last = head ? read_head(*head, reader.head_channels(), weights, limits) : Layers{};
  // The last weight is the scale that counts, whatever the config says.
  for (const double scale : weights.take(1)) amp.layers += scaled_by(scale);
  amp.layers += std::move(last);
  return amp;
}

}  // namespace kinglet::detail::amps
