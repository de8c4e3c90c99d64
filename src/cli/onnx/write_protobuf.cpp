#include <onnx/onnx_pb.h>

#include <bit>
#include <cstring>

#include "src/cli/onnx/graph.hpp"
#include "src/fail.hpp"
#include "src/io/atomic_file.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

namespace format = ::ONNX_NAMESPACE;
using Kind = format::AttributeProto;

template <class Number>
std::string bytes_as(const Numbers& values) {
  static_assert(std::endian::native == std::endian::little);
  std::string bytes(values.size() * sizeof(Number), '\0');
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto number = static_cast<Number>(values[i]);
    std::memcpy(&bytes[i * sizeof(Number)], &number, sizeof(Number));
  }
  return bytes;
}

void store(const Tensor& tensor, format::TensorProto& stored) {
  stored.set_data_type(static_cast<int>(tensor.type));
  stored.mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
  if (tensor.type == ElementType::float32)
    return stored.set_raw_data(bytes_as<float>(tensor.values));
  if (tensor.type == ElementType::float64)
    return stored.set_raw_data(bytes_as<double>(tensor.values));
  if (tensor.type == ElementType::int64)
    return stored.set_raw_data(bytes_as<std::int64_t>(tensor.values));
  fail("convert: tensors of {} are not written", type_name(tensor.type));
}

void store(const Attribute& attribute, Kind& stored) {
  if (const auto* integer = std::get_if<std::int64_t>(&attribute)) {
    stored.set_type(Kind::INT);
    stored.set_i(*integer);
  } else if (const auto* real = std::get_if<double>(&attribute)) {
    stored.set_type(Kind::FLOAT);
    stored.set_f(static_cast<float>(*real));
  } else {
    const auto& integers = std::get<Integers>(attribute);
    stored.set_type(Kind::INTS);
    stored.mutable_ints()->Add(integers.begin(), integers.end());
  }
}

void store(const GraphNode& node, format::NodeProto& stored) {
  stored.set_op_type(node.type);
  stored.set_name(node.name);
  for (const std::string& name : node.inputs) stored.add_input(name);
  for (const std::string& name : node.outputs) stored.add_output(name);
  for (const auto& [name, attribute] : node.attributes) {
    Kind& entry = *stored.add_attribute();
    entry.set_name(name);
    store(attribute, entry);
  }
}

void store(const Port& port, format::ValueInfoProto& stored) {
  stored.set_name(port.name);
  auto& type = *stored.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int>(port.type));
  for (const std::int64_t size : port.shape.value_or(Integers())) {
    auto& dimension = *type.mutable_shape()->add_dim();
    size == open_size ? dimension.set_dim_param("batch") : dimension.set_dim_value(size);
  }
}

}  // namespace

void write_graph(const Graph& graph, const std::string& path) {
  format::ModelProto model;
  model.set_ir_version(graph.opset <= 18 ? 8 : 10);
  model.add_opset_import()->set_version(graph.opset);
  model.set_producer_name("Kinglet");
  model.set_producer_version(KINGLET_VERSION);
  for (std::size_t i = 0; i < graph.classes.size(); ++i) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(class_key_prefix + std::to_string(i));
    entry.set_value(graph.classes[i]);
  }
  format::GraphProto& stored = *model.mutable_graph();
  stored.set_name("network");
  for (const Port& port : graph.inputs) store(port, *stored.add_input());
  for (const Port& port : graph.outputs) store(port, *stored.add_output());
  for (const GraphNode& node : graph.nodes) store(node, *stored.add_node());
  for (const auto& [name, tensor] : graph.initializers) {
    format::TensorProto& entry = *stored.add_initializer();
    entry.set_name(name);
    store(*tensor, entry);
  }
  if (const std::size_t size = model.ByteSizeLong(); size >= largest_size) {
    fail("convert: {} would have {} bytes, and an ONNX file is under 2 GiB", path, size);
  }
  write_atomically("convert", path, {model.SerializeAsString()});
}

}  // namespace kinglet::detail::onnx_graph
