#pragma once

// A layer's kind and fields as members of a JSON object.

#include <kinglet/detail/layer_list.hpp>
#include <string>

#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/json_writer.hpp"

namespace kinglet::detail {

Json spec_json(LayerSpec spec);

// The name of a Custom layer points into the parsed text.
LayerSpec read_spec(FieldReader& object);

// For comparing layers: it is the same for `3` and for `Size{3, 3}`.
std::string settings_json(const LayerSpec& spec);

int version_needed(const LayerSpec& spec);

}  // namespace kinglet::detail
