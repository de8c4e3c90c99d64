#pragma once

// Goes through a graph's nodes in order, and hands each to its operator or its function. A node
// that is refused becomes an obstacle, and the others are still looked at.

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {

using NameCounts = std::map<std::string, int>;
using NamedValues = std::map<std::string, SymbolicValue>;

// The nodes that these outputs depend on, in order. `uses` gets how often each name is read.
std::vector<std::size_t> needed_nodes(const Graph& graph, const std::vector<std::string>& outputs,
                                      NameCounts& uses);

class Obstacles {
 public:
  // Those of one `kind` share a line.
  void add(const std::string& subject, const std::string& complaint, const std::string& kind = "");
  [[nodiscard]] bool empty() const { return lines_.empty(); }
  void throw_if_any() const;

 private:
  struct Line {
    std::string subject;
    std::string complaint;
    int others = 0;
  };
  std::vector<Line> lines_;
  std::map<std::string, std::size_t> line_of_kind_;
};

// The values of those outputs. Any that lies behind an obstacle is Blocked.
SymbolicValues interpret(const Graph& graph, NamedValues inputs,
                         const std::vector<std::string>& outputs, Import& import,
                         Obstacles& obstacles);

}  // namespace kinglet::detail::onnx_graph
