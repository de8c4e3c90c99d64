#pragma once

// Goes through a graph's nodes in order, and hands each to its operator or its function. A node
// that is refused becomes an obstacle, and the others are still looked at.

#include "src/formats/onnx/call.hpp"
#include "src/formats/onnx/dependencies.hpp"
#include "src/formats/onnx/obstacles.hpp"

namespace kinglet::detail::onnx_graph {

using NamedValues = std::map<std::string, SymbolicValue>;

// The values of those outputs. Any that lies behind an obstacle is Blocked.
SymbolicValues interpret(const Graph& graph, NamedValues inputs,
                         const std::vector<std::string>& outputs, Import& import,
                         Obstacles& obstacles);

}  // namespace kinglet::detail::onnx_graph
