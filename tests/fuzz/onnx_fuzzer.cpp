// ONNX files, from their bytes to a prediction and to the two other things that convert writes.

#include <fstream>

#include "src/formats/header/header.hpp"
#include "src/formats/onnx/graph.hpp"
#include "tests/fuzz/stored_models.hpp"

namespace kinglet::fuzz {
namespace graphs = kinglet::detail::onnx_graph;

namespace {

// Operators take their settings only as constants, and ONNX's own cases have them as inputs.
graphs::ImportOptions options_for(const graphs::Graph& graph, std::size_t choice) {
  graphs::ImportOptions options;
  for (std::size_t i = 1; choice % 2 == 1 && i < graph.inputs.size(); ++i) {
    options.fixed[graph.inputs[i].name] = {static_cast<double>(choice / 2 % 3)};
  }
  if (choice % 5 == 1 && !graph.nodes.empty()) {
    options.outputs = graph.nodes[choice % graph.nodes.size()].outputs;
  }
  if (choice % 7 == 1 && !graph.inputs.empty()) {
    graphs::Integers shape = graph.inputs[0].shape.value_or(graphs::Integers{1});
    std::ranges::replace(shape, graphs::open_size, 2);
    options.shapes[graph.inputs[0].name] = shape;
  }
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ScratchFile file;
  static const bool has_external_data =
      (std::ofstream(file.path("weights")) << std::string(1024, '?')).good();
  require(has_external_data, "the external data can be written");

  const std::string path = file.holding(text_of(data, size));
  const auto model = unless_refused([&] {
    const graphs::Graph graph = graphs::read_graph(path, small_limits);
    std::string remarks;  // asking for them takes a second pass
    return graphs::import_graph(graph, small_limits, options_for(graph, size), &remarks);
  });
  if (!model) return 0;
  check_accepted(*model);
  const ModelPort& last = model->ports.inputs.back();
  require(std::cmp_equal(last.offset + last.size, model->network.input.size()),
          "the inputs fill a sample");
  if (model->values.size() > 1000) return 0;
  require(!kinglet::detail::header_text(*model, "net").empty(), "a model has a header");
  require(!graphs::export_graph(*model).nodes.empty(), "a model has a graph");
  return 0;
}

}  // namespace kinglet::fuzz
