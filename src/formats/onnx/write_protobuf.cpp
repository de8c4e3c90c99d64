#include <onnx/onnx_pb.h>

#include <bit>
#include <span>

#include "src/base/atomic_file.hpp"
#include "src/base/fail.hpp"
#include "src/formats/onnx/graph.hpp"
#include "src/formats/safetensors/append_as.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

namespace format = ::ONNX_NAMESPACE;
using Kind = format::AttributeProto;

// What comes before `size` bytes of field `number`.
std::string field_start(int number, std::uint64_t size) {
  std::string bytes;
  for (std::uint64_t value : {8 * static_cast<std::uint64_t>(number) + 2, size}) {
    for (; value >= 128; value /= 128) bytes += static_cast<char>(128 + value % 128);
    bytes += static_cast<char>(value);
  }
  return bytes;
}

std::uint64_t raw_size(const Tensor& tensor) {
  return static_cast<std::uint64_t>(count_of(tensor.shape)) * bytes_of(tensor.type);
}

// All of an initializer but its values, which go straight into the file's bytes.
std::string initializer_start(const std::string& name, const Tensor& tensor) {
  format::TensorProto stored;
  stored.set_name(name);
  stored.set_data_type(static_cast<int>(tensor.type));
  stored.mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
  const std::string start = stored.SerializeAsString() +
                            field_start(format::TensorProto::kRawDataFieldNumber, raw_size(tensor));
  return field_start(format::GraphProto::kInitializerFieldNumber, start.size() + raw_size(tensor)) +
         start;
}

void append_values(const Tensor& tensor, std::string& bytes) {
  static_assert(std::endian::native == std::endian::little);
  const std::span values(tensor.values);
  if (tensor.type == ElementType::float32) return append_as<float>(values, bytes);
  if (tensor.type == ElementType::float64) return append_as<double>(values, bytes);
  if (tensor.type == ElementType::int64) return append_as<std::int64_t>(values, bytes);
  fail("convert: tensors of {} are not written", type_name(tensor.type));
}

void store(const Attribute& attribute, Kind& stored) {
  if (const auto* integer = std::get_if<std::int64_t>(&attribute)) {
    stored.set_type(Kind::INT);
    stored.set_i(*integer);
  } else if (const auto* real = std::get_if<double>(&attribute)) {
    stored.set_type(Kind::FLOAT);
    stored.set_f(static_cast<float>(*real));
  } else if (const auto* text = std::get_if<std::string>(&attribute)) {
    stored.set_type(Kind::STRING);
    stored.set_s(*text);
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

void store(const GraphPort& port, format::ValueInfoProto& stored) {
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
  format::GraphProto stored;
  stored.set_name("network");
  for (const GraphPort& port : graph.inputs) store(port, *stored.add_input());
  for (const GraphPort& port : graph.outputs) store(port, *stored.add_output());
  for (const GraphNode& node : graph.nodes) store(node, *stored.add_node());

  std::string bytes = stored.SerializeAsString();
  std::uint64_t size = bytes.size();
  for (const auto& [name, tensor] : graph.initializers) {
    size += initializer_start(name, *tensor).size() + raw_size(*tensor);
  }
  const std::string start =
      model.SerializeAsString() + field_start(format::ModelProto::kGraphFieldNumber, size);
  if (start.size() + size >= largest_size) {
    fail("convert: {} would have {} bytes, and an ONNX file is under 2 GiB", path,
         start.size() + size);
  }
  bytes.reserve(size);
  for (const auto& [name, tensor] : graph.initializers) {
    bytes += initializer_start(name, *tensor);
    append_values(*fetched(tensor), bytes);
  }
  write_atomically("convert", path, {start, bytes});
}

}  // namespace kinglet::detail::onnx_graph
