#include "src/formats/safetensors/network_json.hpp"

#include <array>
#include <type_traits>
#include <utility>
#include <variant>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/activation_json.hpp"
#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/json_writer.hpp"

namespace kinglet::detail {
namespace {

// The names and fields in this file are the format: they never change.
constexpr std::pair<std::string_view, LayerSpec> kinds[] = {
    {"Dense", DenseSpec{}},
    {"Conv", ConvSpec{}},
    {"MaxPool", MaxPoolSpec{}},
    {"AvgPool", AvgPoolSpec{}},
    {"GlobalAvgPool", GlobalAvgPoolSpec{}},
    {"Flatten", FlattenSpec{}},
    {"Reshape", ReshapeSpec{}},
    {"Permute", PermuteSpec{}},
    {"Apply", ApplySpec{}},
    {"Dropout", DropoutSpec{}},
    {"Softmax", SoftmaxSpec{}},
    {"LayerNorm", LayerNormSpec{}},
    {"Normalize", NormalizeSpec{}},
    {"Residual", ResidualSpec{}},
    {"Custom", CustomSpec{}},
};

constexpr bool lists_every_layer() {
  for (std::size_t i = 0; i < std::size(kinds); ++i) {
    if (kinds[i].second.index() != i) return false;
  }
  return std::size(kinds) == std::variant_size_v<LayerSpec>;
}
static_assert(lists_every_layer(), "each layer needs a name in files, in LayerSpec's order");

void fields(auto& field, Sliding& sliding) {
  field("kernel", sliding.kernel);
  field("stride", sliding.stride);
  field("dilation", sliding.dilation);
  field("pad_before", sliding.pad_before);
  field("pad_after", sliding.pad_after);
}

void fields(auto& field, DenseSpec& spec) {
  field("outputs", spec.outputs);
  field("bias", spec.has_bias);
}

void fields(auto& field, ConvSpec& spec) {
  field("channels", spec.channels);
  fields(field, spec.sliding);
  field("groups", spec.groups);
  field("bias", spec.has_bias);
}

void fields(auto& field, MaxPoolSpec& spec) {
  fields(field, spec.sliding);
  field("ceil_mode", spec.ceil_mode);
}

void fields(auto& field, AvgPoolSpec& spec) {
  fields(field, spec.sliding);
  field("ceil_mode", spec.ceil_mode);
  field("counts_padding", spec.counts_padding);
}

void fields(auto& field, ReshapeSpec& spec) { field("shape", spec.shape); }
void fields(auto& field, PermuteSpec& spec) { field("axes", spec.axes); }
void fields(auto& field, DropoutSpec& spec) { field("probability", spec.probability); }
void fields(auto& field, SoftmaxSpec& spec) { field("log", spec.takes_log); }
void fields(auto& field, LayerNormSpec& spec) { field("epsilon", spec.epsilon); }
void fields(FieldWriter& field, CustomSpec& spec) { field.object["name"] = spec.name; }
void fields(FieldReader& /*field*/, CustomSpec& /*spec*/) {}  // NetworkReader keeps the name

template <class Spec>
  requires std::is_empty_v<Spec>
void fields(auto& /*field*/, Spec& /*spec*/) {}

Json spec_json(LayerSpec spec) {
  FieldWriter field;
  field.object["kind"] = kinds[spec.index()].first;
  std::visit([&](auto& settings) { fields(field, settings); }, spec);
  return std::move(field.object);
}

Json layers_json(const std::vector<LayerDescription>& layers) {
  Json list = Json::array();
  for (const LayerDescription& layer : layers) {
    Json& json = list.emplace_back(spec_json(layer.spec));
    if (std::holds_alternative<ResidualSpec>(layer.spec)) json["layers"] = layers_json(layer.body);
    if (layer.activation) json["activation"] = activation_json(*layer.activation);
  }
  return list;
}

struct NetworkReader {
  const FileLimits& limits;
  SavedNetwork network = {};
  std::size_t layers = 0;
  std::size_t operations = 0;

  static void check_limit(std::size_t count, std::int64_t limit, std::string_view what,
                          std::string_view field) {
    if (std::cmp_less_equal(count, limit)) return;
    fail("its network has more than {} {}; raise FileLimits::{} to read it", limit, what, field);
  }

  std::vector<LayerDescription> read_layers(const JsonValue& list, std::size_t depth) {
    check_limit(depth, limits.nesting, "Residuals inside one another", "nesting");
    check_limit(layers += list.length(), limits.layers, "layers", "layers");
    std::vector<LayerDescription> result;
    result.reserve(list.length());
    for (std::size_t i = 0; i < list.length(); ++i) {
      result.push_back(read_layer(list.element(i), depth));
    }
    return result;
  }

  LayerDescription read_layer(const JsonValue& json, std::size_t depth) {
    FieldReader field(json);
    LayerDescription layer{spec_of_kind(field.take("kind"))};
    std::visit([&](auto& settings) { fields(field, settings); }, layer.spec);
    if (auto* custom = std::get_if<CustomSpec>(&layer.spec)) {
      network.custom_names.push_back(std::make_unique<std::string>(field.take("name").text()));
      custom->name = *network.custom_names.back();
    }
    if (std::holds_alternative<ResidualSpec>(layer.spec)) {
      layer.body = read_layers(field.take("layers"), depth + 1);
    }
    if (json.has("activation")) {
      const JsonValue function = field.take("activation");
      check_limit(operations += function.length(), limits.operations,
                  "operations in its activations", "operations");
      layer.activation = read_activation(function);
    } else if (std::holds_alternative<ApplySpec>(layer.spec)) {
      layer.activation = Expression{1, {{Operator::input, {0, -1, -1}}}, {0}};
    }
    field.finish();
    return layer;
  }

  static LayerSpec spec_of_kind(const JsonValue& kind) {
    for (const auto& [name, spec] : kinds) {
      if (name == kind.text()) return spec;
    }
    kind.refuse("is the unknown layer " + in_quotes(kind.text()));
  }
};

}  // namespace

std::string network_json(const NetworkDescription& network) {
  FieldWriter field;
  field("input", network.input);
  field.object["layers"] = layers_json(network.layers);
  return json_text(field.object);
}

SavedNetwork read_network(std::string_view json, const FileLimits& limits) {
  FieldReader field(JsonValue::parse(json, "its network", limits));
  NetworkReader reader{limits};
  field("input", reader.network.description.input);
  reader.network.description.layers = reader.read_layers(field.take("layers"), 0);
  field.finish();
  return std::move(reader.network);
}

std::string settings_json(const LayerSpec& spec) {
  LayerSpec plain = spec;
  const auto drop_equal_pairs = [](std::string_view /*key*/, PerAxis& size) {
    if (size.height == size.width) size = size.width;
  };
  std::visit(
      [&](auto& settings) {
        if constexpr (requires { settings.sliding; }) fields(drop_equal_pairs, settings.sliding);
      },
      plain);
  return json_text(spec_json(plain));
}

}  // namespace kinglet::detail
