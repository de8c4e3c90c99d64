#pragma once

#include "src/formats/onnx/graph.hpp"

namespace kinglet::detail {

// From the arguments of --output, --shape and --fix.
onnx_graph::ImportOptions parse_import_options(const std::vector<std::string>& outputs,
                                               const std::vector<std::string>& shapes,
                                               const std::vector<std::string>& fixed);

}  // namespace kinglet::detail
