#include <kinglet/activations.hpp>

#include "src/formats/amps/nam.hpp"

namespace kinglet::detail::amps {
namespace {

// The fraction that the format calls Fasttanh. A model that names it sounds right only with it.
Traced approximate_tanh(Traced x) {
  const Traced size = abs(x);
  const Traced odd =
      2.45550750702956 * (1 + size) + (0.893229853513558 + 0.821226666969744 * size) * (x * x);
  const double base = 2.44506634652299;
  return x * odd / (base + (base + x * x) * size * (1 + 0.814642734961073 * size));
}

}  // namespace

Layers read_nam_activation(const JsonValue& activation, int channels) {
  const bool is_name = activation.is_text();
  const JsonValue type = is_name ? activation : activation.member("type");
  const std::string& name = type.text();
  const auto setting = [&](const std::string& key, double usual) {
    const std::optional<JsonValue> value = is_name ? std::nullopt : given(activation, key);
    return value ? value->real() : usual;
  };
  const auto allow = [&](std::initializer_list<std::string_view> keys) {
    if (!is_name) check_members(activation, keys);
  };

  if (name == "LeakyReLU" || name == "PReLU") {
    if (is_name || name == "LeakyReLU" || given(activation, "negative_slope") ||
        !given(activation, "negative_slopes")) {
      return leaky({setting("negative_slope", 0.01)});
    }
    const JsonValue slopes = activation.member("negative_slopes");
    return leaky(tensor_from(slopes, {slopes.length() == 1 ? 1 : channels}));
  }
  if (name == "LeakyHardtanh" || name == "LeakyHardTanh") {
    const double low = setting("min_val", -1);
    const double high = setting("max_val", 1);
    const double below = setting("min_slope", 0.01);
    const double above = setting("max_slope", 0.01);
    return amps::apply([=](Traced x) {
      return select(x < low, low + below * (x - low),
                    select(x > high, high + above * (x - high), x));
    });
  }
  allow({"type"});
  if (name == "Tanh") return amps::apply(Tanh{});
  if (name == "ReLU") return amps::apply(Relu{});
  if (name == "Sigmoid") return amps::apply(Sigmoid{});
  if (name == "SiLU") return amps::apply(Silu{});
  if (name == "Fasttanh") return amps::apply([](Traced x) { return approximate_tanh(x); });
  if (name == "Hardtanh") return amps::apply([](Traced x) { return min(max(x, -1), 1); });
  if (name == "Hardswish") return amps::apply([](Traced x) { return x * Relu6{}(x + 3) / 6; });
  if (name == "Softsign") return amps::apply([](Traced x) { return x / (1 + abs(x)); });
  refuse_choice(type,
                "Tanh, Fasttanh, Hardtanh, LeakyHardtanh, ReLU, LeakyReLU, PReLU, Sigmoid, SiLU, "
                "Hardswish and Softsign");
}

}  // namespace kinglet::detail::amps
