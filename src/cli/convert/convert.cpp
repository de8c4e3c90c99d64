#include "src/cli/convert/convert.hpp"

#include <filesystem>

#include "src/base/atomic_file.hpp"
#include "src/base/fail.hpp"
#include "src/base/quoted.hpp"
#include "src/cli/convert/foreign_formats.hpp"
#include "src/formats/amps/amps.hpp"
#include "src/formats/header/header.hpp"
#include "src/formats/onnx/graph.hpp"
#include "src/formats/safetensors/ports.hpp"
#include "src/model/summary.hpp"
#include "src/training/describe_file.hpp"

namespace kinglet::detail {
namespace {

using onnx_graph::ImportOptions;

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return extension;
}

bool is_amp(const std::string& path) {
  return extension_of(path) == ".nam" || extension_of(path) == ".json";
}

template <class Work>
auto naming_file(const std::string& path, const Work& work) try {
  return work();
} catch (const Error& error) {
  fail("{}: {}", path, error.what());
}

void check_input_file(std::string_view command, const std::string& path,
                      const ImportOptions& options) {
  refuse_foreign_format(path, extension_of(path));
  const bool has_options =
      !options.outputs.empty() || !options.shapes.empty() || !options.fixed.empty();
  if (has_options && extension_of(path) != ".onnx") {
    fail("{}: --output, --shape and --fix are for .onnx files, and {} is none", command, path);
  }
}

// What follows the table of its layers.
std::string describe_model(const StoredModel& model) {
  std::string text = describe_ports(model.ports);
  if (model.sample_rate) text += fmt::format("\nSample rate: {} Hz\n", *model.sample_rate);
  if (model.classes.empty()) return text;
  text += "\nThe outputs are the scores of the classes";
  for (const std::string& name : model.classes) text += ' ' + quoted_name(name);
  return text + '\n';
}

std::string describe_port(std::string_view role, const onnx_graph::GraphPort& port) {
  std::string sizes;
  for (const std::int64_t size : port.shape.value_or(onnx_graph::Integers())) {
    sizes += sizes.empty() ? " " : "x";
    sizes += size == onnx_graph::open_size ? "?" : std::to_string(size);
  }
  return fmt::format("{} {}: {}{}\n", role, quoted_name(port.name), type_name(port.type), sizes);
}

std::string describe_graph(const onnx_graph::Graph& graph) {
  std::string text = fmt::format("An ONNX model of opset {}, written by {}\n", graph.opset,
                                 quoted_name(graph.producer));
  for (const auto& port : graph.inputs) text += describe_port("Input", port);
  for (const auto& port : graph.outputs) text += describe_port("Output", port);
  std::map<std::string, int> counts;
  for (const auto& node : graph.nodes) ++counts[node.type];
  text += "Operators:\n";
  for (const auto& [type, count] : counts)
    text += fmt::format("{:6} {}\n", count, quoted_name(type));
  return text;
}

}  // namespace

StoredModel read_any_model(std::string_view command, const std::string& path,
                           const FileLimits& limits, std::optional<int> window,
                           const ImportOptions& options, std::string* remarks) {
  check_input_file(command, path, options);
  if (is_amp(path)) return read_amp(path, window.value_or(default_window), limits);
  if (window)
    fail("{}: --window is for .nam and .json files; {} has a shape of its own", command, path);
  if (extension_of(path) == ".safetensors") return read_model_file(path, limits);
  if (extension_of(path) != ".onnx")
    fail("{}: the input {} must end in .onnx, .safetensors, .nam or .json", command, path);
  return naming_file(path, [&] {
    return import_graph(onnx_graph::read_graph(path, limits), limits, options, remarks);
  });
}

std::string convert_file(const std::string& from, const std::string& to, const FileLimits& limits,
                         std::optional<int> window, const ImportOptions& options) {
  const std::string kind = extension_of(to);
  if (kind != ".onnx" && kind != ".safetensors" && kind != ".hpp") {
    fail("convert: the output {} must end in .onnx, .safetensors or .hpp", to);
  }
  std::string remarks;
  const StoredModel model = read_any_model("convert", from, limits, window, options, &remarks);
  if (kind == ".onnx") {
    write_graph(onnx_graph::export_graph(model), to);
  } else if (kind == ".safetensors") {
    write_model_file(model, to);
  } else {
    const std::string name = namespace_for(std::filesystem::path(to).stem().string());
    write_atomically("convert", to, {header_text(model, name)});
  }
  return summary_of(model.network) + describe_model(model) + remarks;
}

std::string inspect_file(const std::string& path, const FileLimits& limits,
                         const ImportOptions& options) {
  check_input_file("inspect", path, options);
  const auto conversion = [](const StoredModel& model) {
    return "It converts to:\n" + summary_with_options(model.network) + describe_model(model);
  };
  if (is_amp(path)) return conversion(read_amp(path, default_window, limits));
  if (extension_of(path) != ".onnx") return describe_model_file(path, limits);
  const onnx_graph::Graph graph =
      naming_file(path, [&] { return onnx_graph::read_graph(path, limits); });
  try {
    std::string remarks;
    const StoredModel model = import_graph(graph, limits, options, &remarks);
    return describe_graph(graph) + '\n' + conversion(model) + remarks;
  } catch (const Error& error) {
    return describe_graph(graph) + fmt::format("\nIt does not convert: {}\n", error.what());
  }
}

}  // namespace kinglet::detail
