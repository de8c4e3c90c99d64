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

struct Graph;
using Subgraph = std::shared_ptr<const Graph>;

// Within a function: the attribute of that name of the node that calls it.
struct AttributeReference {
  std::string name;
};

// Empty for the kinds that no known operator takes.
using Attribute = std::variant<std::monostate, std::int64_t, double, std::string, Integers, Numbers,
                               std::vector<std::string>, Constant, Subgraph, AttributeReference>;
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
struct GraphPort {
  std::string name;
  ElementType type = ElementType::float32;
  std::optional<Integers> shape = {};  // with `open_size` where the file names no size
  std::vector<std::string> axis_names = {};
};

struct LocalFunction {
  Subgraph body;
  Attributes defaults = {};
};

inline constexpr std::int64_t open_size = -1;
inline constexpr const char* class_key_prefix = "kinglet.class.";

// A model, or the body of a function, an If or a Loop.
struct Graph {
  std::int64_t opset = 0;
  std::vector<GraphPort> inputs;  // apart from those that have an initializer
  std::vector<GraphPort> outputs;
  std::vector<GraphNode> nodes;
  std::map<std::string, Constant> initializers = {};
  std::map<std::pair<std::string, std::string>, LocalFunction> functions = {};  // by domain, type
  std::vector<std::string> classes = {};  // from the metadata that Kinglet writes
  std::string producer = {};
  std::optional<std::uint64_t> file_bytes = {};  // with those of its external data
};

// These three throw if Kinglet was built without ONNX. The first checks that the numbers of each
// tensor are there, and leaves them to be fetched.
Graph read_graph(const std::string& path, const FileLimits& limits = {});
void write_graph(const Graph& graph, const std::string& path);
Tensor read_tensor(const std::string& path);  // a file of one TensorProto

// What --output, --shape and --fix say.
struct ImportOptions {
  std::vector<std::string> outputs = {};
  std::map<std::string, Integers> shapes = {};
  std::map<std::string, Numbers> fixed = {};
};

// Throws with a line for each obstacle. `remarks` gets what a user might not expect of the result.
StoredModel import_graph(const Graph& graph, const FileLimits& limits = {},
                         const ImportOptions& options = {}, std::string* remarks = nullptr);
// The graph fetches its weights from `model`, which must outlive it.
Graph export_graph(const StoredModel& model);

}  // namespace kinglet::detail::onnx_graph
