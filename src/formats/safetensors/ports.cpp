#include "src/formats/safetensors/ports.hpp"

#include <fmt/format.h>

#include <utility>

#include "src/base/quoted.hpp"
#include "src/formats/safetensors/json_writer.hpp"

namespace kinglet::detail {
namespace {

constexpr const char* inputs_key = "kinglet.inputs";
constexpr const char* outputs_key = "kinglet.outputs";

}  // namespace

std::vector<ModelPort> read_port_list(const JsonValue& list, int sample_size) {
  std::vector<ModelPort> ports;
  std::size_t offset = 0;
  for (std::size_t i = 0; i < list.length(); ++i) {
    const JsonValue size = list.element(i).member("size");
    if (size.count() > largest_size) size.refuse("is more than a sample can hold");
    ports.push_back({list.element(i).member("name").text(), offset, size.count()});
    offset += size.count();
  }
  if (std::cmp_not_equal(offset, sample_size)) ports.clear();
  return ports;
}

Json port_list_json(const std::vector<ModelPort>& ports) {
  Json list = Json::array();
  for (const ModelPort& port : ports) list.push_back({{"name", port.name}, {"size", port.size}});
  return list;
}

Ports read_ports(const SafetensorsFile& file, const Plan& plan, const FileLimits& limits) {
  const auto read = [&](const char* key, int sample_size) -> std::vector<ModelPort> {
    if (!file.metadata.contains(key)) return {};
    return read_port_list(JsonValue::parse(file.metadata.at(key), key, limits), sample_size);
  };
  return {read(inputs_key, plan.input_size), read(outputs_key, plan.output_size)};
}

void write_ports(SafetensorsWriter& writer, const Ports& ports) {
  if (!ports.inputs.empty()) writer.metadata[inputs_key] = json_text(port_list_json(ports.inputs));
  if (ports.outputs.empty()) return;
  writer.metadata[outputs_key] = json_text(port_list_json(ports.outputs));
}

Ports with_default_names(Ports ports, const Plan& plan) {
  if (ports.inputs.empty()) ports.inputs = {{"input", 0, std::size_t(plan.input_size)}};
  if (ports.outputs.empty()) ports.outputs = {{"output", 0, std::size_t(plan.output_size)}};
  return ports;
}

std::string describe_ports(const Ports& ports) {
  if (ports.inputs.size() <= 1 && ports.outputs.size() <= 1) return "";
  std::string text = "\nIn a sample:  offset     size\n";
  for (const auto& [role, list] : {std::pair{"Input", &ports.inputs}, {"Output", &ports.outputs}}) {
    for (const ModelPort& port : *list) {
      text +=
          fmt::format("  {:9}{:9}{:9}  {}\n", role, port.offset, port.size, quoted_name(port.name));
    }
  }
  return text;
}

}  // namespace kinglet::detail
