#pragma once

#include "src/formats/onnx/graph.hpp"

namespace kinglet::detail::onnx_graph {

using NameList = std::vector<std::string>;
using NameCounts = std::map<std::string, int>;

NameList names_of(const std::vector<GraphPort>& ports);

// Its inputs, and what its subgraphs take from outside themselves.
NameList names_read_by(const GraphNode& node);

// The nodes that these outputs depend on, in order. `uses` gets how often each name is read.
std::vector<std::size_t> needed_nodes(const Graph& graph, const NameList& outputs,
                                      NameCounts& uses);

}  // namespace kinglet::detail::onnx_graph
