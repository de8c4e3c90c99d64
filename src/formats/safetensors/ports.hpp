#pragma once

// The names of a model's inputs and outputs, which it has from an ONNX file.

#include <kinglet/model_port.hpp>
#include <string>

#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/safetensors.hpp"
#include "src/graph/plan.hpp"

namespace kinglet::detail {

// A list is left empty unless it covers a sample of the plan.
Ports read_ports(const SafetensorsFile& file, const Plan& plan, const FileLimits& limits);
void write_ports(SafetensorsWriter& writer, const Ports& ports);

// One of the two lists, as JSON.
std::vector<ModelPort> read_port_list(const JsonValue& list, int sample_size);
nlohmann::ordered_json port_list_json(const std::vector<ModelPort>& ports);

// With "input" or "output" for the whole sample in place of an empty list.
Ports with_default_names(Ports ports, const Plan& plan);

// A table, unless there is only one of each.
std::string describe_ports(const Ports& ports);

}  // namespace kinglet::detail
