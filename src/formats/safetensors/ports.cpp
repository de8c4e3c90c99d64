#include "src/formats/safetensors/ports.hpp"

#include <fmt/format.h>

#include <utility>

#include "src/base/quoted.hpp"
#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/json_writer.hpp"

namespace kinglet::detail {
namespace {

constexpr const char* inputs_key = "kinglet.inputs";
constexpr const char* outputs_key = "kinglet.outputs";

std::vector<ModelPort> read_port_list(const SafetensorsFile& file, const char* key, int sample_size,
                                      const FileLimits& limits) {
  std::vector<ModelPort> ports;
  if (!file.metadata.contains(key)) return ports;
  const JsonValue list = JsonValue::parse(file.metadata.at(key), key, limits);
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

void write_port_list(SafetensorsWriter& writer, const char* key,
                     const std::vector<ModelPort>& ports) {
  Json list = Json::array();
  for (const ModelPort& port : ports) list.push_back({{"name", port.name}, {"size", port.size}});
  if (!ports.empty()) writer.metadata[key] = json_text(list);
}

}  // namespace

Ports read_ports(const SafetensorsFile& file, const Plan& plan, const FileLimits& limits) {
  return {read_port_list(file, inputs_key, plan.input_size, limits),
          read_port_list(file, outputs_key, plan.output_size, limits)};
}

void write_ports(SafetensorsWriter& writer, const Ports& ports) {
  write_port_list(writer, inputs_key, ports.inputs);
  write_port_list(writer, outputs_key, ports.outputs);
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
