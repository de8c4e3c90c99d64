#include "src/formats/onnx/dependencies.hpp"

#include <algorithm>

namespace kinglet::detail::onnx_graph {

NameList names_of(const std::vector<GraphPort>& ports) {
  NameList names;
  for (const GraphPort& port : ports) names.push_back(port.name);
  return names;
}

NameList names_read_by(const GraphNode& node) {
  NameList names = node.inputs;
  std::erase(names, "");
  for (const auto& [key, attribute] : node.attributes) {
    const auto* inner = std::get_if<Subgraph>(&attribute);
    if (inner == nullptr) continue;
    NameCounts uses;
    for (const std::size_t index : needed_nodes(**inner, names_of((*inner)->outputs), uses)) {
      for (const std::string& name : (*inner)->nodes[index].outputs) uses.erase(name);
    }
    for (const GraphPort& port : (*inner)->inputs) uses.erase(port.name);
    for (const auto& [name, count] : uses) {
      if (!(*inner)->initializers.contains(name)) names.push_back(name);
    }
  }
  return names;
}

std::vector<std::size_t> needed_nodes(const Graph& graph, const NameList& outputs,
                                      NameCounts& uses) {
  for (const std::string& name : outputs) ++uses[name];
  uses.erase("");
  std::vector<std::size_t> needed;
  for (std::size_t index = graph.nodes.size(); index-- > 0;) {
    const GraphNode& node = graph.nodes[index];
    if (std::ranges::none_of(node.outputs, [&](const auto& name) { return uses.contains(name); })) {
      continue;
    }
    for (const std::string& name : names_read_by(node)) ++uses[name];
    needed.push_back(index);
  }
  std::ranges::reverse(needed);
  return needed;
}

}  // namespace kinglet::detail::onnx_graph
