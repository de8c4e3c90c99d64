#include "src/formats/safetensors/network_json.hpp"

#include <algorithm>
#include <utility>
#include <variant>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/activation_json.hpp"
#include "src/formats/safetensors/spec_json.hpp"
#include "src/graph/layer_kinds.hpp"

namespace kinglet::detail {
namespace {

const char* functor_key(const LayerSpec& spec) {
  return joins_by_functor(spec) ? "functor" : "activation";
}

Json layers_json(const std::vector<LayerDescription>& layers) {
  Json list = Json::array();
  for (const LayerDescription& layer : layers) {
    Json& json = list.emplace_back(spec_json(layer.spec));
    if (is_container(layer.spec)) json["layers"] = layers_json(layer.body);
    if (layer.activation) json[functor_key(layer.spec)] = activation_json(*layer.activation);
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
    check_limit(depth, limits.nesting, "containers inside one another", "nesting");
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
    LayerDescription layer{read_spec(field)};
    if (auto* custom = std::get_if<CustomSpec>(&layer.spec)) {
      network.custom_names.push_back(std::make_unique<std::string>(custom->code.name));
      custom->code.name = *network.custom_names.back();
    }
    if (is_container(layer.spec)) layer.body = read_layers(field.take("layers"), depth + 1);
    if (json.has("activation") || joins_by_functor(layer.spec)) {
      const JsonValue function = field.take(functor_key(layer.spec));
      check_limit(operations += function.length(), limits.operations,
                  "operations in its activations", "operations");
      const std::size_t arity = joins_by_functor(layer.spec) ? layer.body.size() : 1;
      layer.activation = read_activation(function, static_cast<int>(arity));
    } else if (std::holds_alternative<ApplySpec>(layer.spec)) {
      layer.activation = Expression{1, {{Operator::input, {0, -1, -1}}}, {0}};
    }
    field.finish();
    return layer;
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

int version_needed(const std::vector<LayerDescription>& layers) {
  int version = 1;
  for (const LayerDescription& layer : layers) {
    version = std::max({version, version_needed(layer.spec), version_needed(layer.body)});
    if (layer.activation &&
        std::ranges::count(layer.activation->nodes, Operator::floor, &Node::op) > 0) {
      version = std::max(version, 2);
    }
  }
  return version;
}

}  // namespace kinglet::detail
