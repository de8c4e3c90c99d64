// ONNX files, from their bytes to a prediction and to the two other things that convert writes.

#include <fstream>

#include "src/formats/header/header.hpp"
#include "src/formats/onnx/graph.hpp"
#include "tests/fuzz/stored_models.hpp"

namespace kinglet::fuzz {
namespace graphs = kinglet::detail::onnx_graph;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ScratchFile file;
  static const bool has_external_data =
      (std::ofstream(file.path("weights")) << std::string(1024, '?')).good();
  require(has_external_data, "the external data can be written");

  const std::string path = file.holding(text_of(data, size));
  const auto model = unless_refused(
      [&] { return graphs::import_graph(graphs::read_graph(path, small_limits), small_limits); });
  if (!model) return 0;
  check_accepted(*model);
  if (model->values.size() > 1000) return 0;
  require(!kinglet::detail::header_text(*model, "net").empty(), "a model has a header");
  require(!graphs::export_graph(*model).nodes.empty(), "a model has a graph");
  return 0;
}

}  // namespace kinglet::fuzz
