#pragma once

// An ONNX model as plain values. Only the *_protobuf.cpp files know the classes of its format.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "src/formats/onnx/tensor.hpp"
#include "src/formats/safetensors/stored_model.hpp"

namespace kinglet::detail::onnx_graph {

// Empty for the kinds that no known operator takes, such as a subgraph.
using Attribute = std::variant<std::monostate, std::int64_t, double, std::string, Integers, Numbers,
                               std::vector<std::string>, Constant>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct GraphNode {
  std::string type;
  std::vector<std::string> inputs;  // an empty name stands for one that is left out
  std::vector<std::string> outputs;
  Attributes attributes = {};
  std::string name = {};
  std::string domain = {};
};

// An input or output of the graph.
struct Port {
  std::string name;
  ElementType type = ElementType::float32;
  std::optional<Integers> shape = {};  // with `open_size` where the file names no size
};

inline constexpr std::int64_t open_size = -1;
inline constexpr const char* class_key_prefix = "kinglet.class.";

struct Graph {
  std::int64_t opset = 0;
  std::vector<Port> inputs;  // apart from those that have an initializer
  std::vector<Port> outputs;
  std::vector<GraphNode> nodes;
  std::map<std::string, Constant> initializers = {};
  std::vector<std::string> classes = {};  // from the metadata that Kinglet writes
  std::string producer = {};
  std::optional<std::uint64_t> file_bytes = {};  // with those of its external data
};

// These three throw if Kinglet was built without ONNX. The first checks that the numbers of each
// tensor are there, and leaves them to be fetched.
Graph read_graph(const std::string& path, const FileLimits& limits = {});
void write_graph(const Graph& graph, const std::string& path);
Tensor read_tensor(const std::string& path);  // a file of one TensorProto

// Throws for whatever it does not understand, naming the node.
StoredModel import_graph(const Graph& graph, const FileLimits& limits = {});
// The graph fetches its weights from `model`, which must outlive it.
Graph export_graph(const StoredModel& model);

}  // namespace kinglet::detail::onnx_graph
