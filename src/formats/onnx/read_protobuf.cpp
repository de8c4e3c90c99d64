#include <onnx/onnx_pb.h>

#include "src/base/fail.hpp"
#include "src/base/quoted.hpp"
#include "src/formats/onnx/external_data.hpp"
#include "src/formats/onnx/graph.hpp"
#include "src/formats/onnx/scan_protobuf.hpp"
#include "src/formats/onnx/stored_values.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

namespace format = ::ONNX_NAMESPACE;
using Form = StoredValues::Form;

// The field that lists a tensor's values where there is no raw data.
std::pair<int, Form> list_for(ElementType type) {
  using Stored = format::TensorProto;
  if (type == ElementType::float32) return {Stored::kFloatDataFieldNumber, Form::raw};
  if (type == ElementType::float64) return {Stored::kDoubleDataFieldNumber, Form::raw};
  if (type == ElementType::int64) return {Stored::kInt64DataFieldNumber, Form::varints};
  if (type == ElementType::uint32 || type == ElementType::uint64) {
    return {Stored::kUint64DataFieldNumber, Form::varints};
  }
  return {Stored::kInt32DataFieldNumber, Form::varints_of_32_bits};
}

ExternalPlace place_of(const format::TensorProto& stored) {
  ExternalPlace place;
  for (const auto& entry : stored.external_data()) {
    if (entry.key() == "location") place.location = entry.value();
    if (entry.key() == "offset") place.offset = entry.value();
    if (entry.key() == "length") place.length = entry.value();
  }
  return place;
}

void check_count(const Tensor& tensor, std::uint64_t given) {
  const std::int64_t count = count_of(tensor.shape);
  if (std::cmp_equal(given, count)) return;
  fail("its shape {} needs {} values, but it has {}", shape_text(tensor.shape), count, given);
}

struct Reader {
  Reader(const std::string& path, const FileLimits& file_limits, google::protobuf::Message& message)
      : limits(file_limits),
        file(std::make_shared<FileBytes>(path)),
        runs(scan(*file, limits, message)),
        external(path) {}

  FileLimits limits;
  std::shared_ptr<FileBytes> file;
  ValueRuns runs;
  ExternalData external;

  void check_rank(int rank) const {
    if (rank <= limits.rank) return;
    fail("it has {} dimensions, and the limit (--rank) is {}", rank, std::int64_t{limits.rank});
  }

  // One of an unknown type has no values, and the node that uses it is refused.
  Tensor unnamed_tensor(const format::TensorProto& stored) {
    check_rank(stored.dims_size());
    Tensor tensor{static_cast<ElementType>(stored.data_type()),
                  {stored.dims().begin(), stored.dims().end()},
                  {}};
    const auto bytes = static_cast<std::uint64_t>(count_of(tensor.shape)) * bytes_of(tensor.type);
    if (tensor.type == ElementType::string) {
      tensor.strings.assign(stored.string_data().begin(), stored.string_data().end());
      check_count(tensor, tensor.strings.size());
    }
    if (bytes_of(tensor.type) == 0) return tensor;
    if (stored.data_location() == format::TensorProto::EXTERNAL) {
      tensor.fetch = [type = tensor.type, place = external.locate(place_of(stored), bytes)] {
        FileBytes data(place.first);
        return StoredValues{type, Form::raw, {place.second}}.read(data);
      };
      return tensor;
    }
    const auto [number, form] = list_for(tensor.type);
    StoredValues values{tensor.type, form, std::move(runs[{&stored, number}])};
    if (const auto raw = runs.extract({&stored, format::TensorProto::kRawDataFieldNumber})) {
      values = {tensor.type, Form::raw, raw.mapped()};
      if (values.runs[0].size != bytes) {
        fail("its shape {} needs {} bytes, but it has {}", shape_text(tensor.shape), bytes,
             values.runs[0].size);
      }
    }
    check_count(tensor, values.count(*file));
    tensor.fetch = [values = std::move(values), source = file] { return values.read(*source); };
    return tensor;
  }

  Constant tensor(const format::TensorProto& stored) try {
    return std::make_shared<const Tensor>(unnamed_tensor(stored));
  } catch (const Error& error) {
    fail("tensor {}: {}", quoted_name(stored.name()), error.what());
  }

  Attribute attribute(const format::AttributeProto& stored) {
    using Kind = format::AttributeProto;
    // clang-format off
    switch (stored.type()) {
      case Kind::INT:     return std::int64_t{stored.i()};
      case Kind::FLOAT:   return double{stored.f()};
      case Kind::STRING:  return stored.s();
      case Kind::TENSOR:  return tensor(stored.t());
      case Kind::INTS:    return Integers(stored.ints().begin(), stored.ints().end());
      case Kind::FLOATS:  return Numbers(stored.floats().begin(), stored.floats().end());
      case Kind::STRINGS: return std::vector(stored.strings().begin(), stored.strings().end());
      default:            return {};
    }
    // clang-format on
  }

  GraphNode node(const format::NodeProto& stored) {
    GraphNode result{stored.op_type(),
                     {stored.input().begin(), stored.input().end()},
                     {stored.output().begin(), stored.output().end()},
                     {},
                     stored.name(),
                     stored.domain()};
    for (const auto& one : stored.attribute()) {
      if (!result.attributes.try_emplace(one.name(), attribute(one)).second) {
        fail("node {} has attribute {} twice", quoted_name(result.name), quoted_name(one.name()));
      }
    }
    return result;
  }

  [[nodiscard]] Port port(const format::ValueInfoProto& stored) const {
    const auto& type = stored.type().tensor_type();
    Port result{stored.name(), static_cast<ElementType>(type.elem_type())};
    if (!type.has_shape()) return result;
    check_rank(type.shape().dim_size());
    Integers& shape = result.shape.emplace();
    for (const auto& size : type.shape().dim())
      shape.push_back(size.dim_value() > 0 ? size.dim_value() : open_size);
    return result;
  }
};

}  // namespace

Graph read_graph(const std::string& path, const FileLimits& limits) {
  format::ModelProto model;
  Reader reader(path, limits, model);
  if (!model.has_graph()) fail_to_parse();
  Graph graph;
  graph.producer = model.producer_name() + " " + model.producer_version();
  for (const auto& opset : model.opset_import()) {
    if (opset.domain().empty() || opset.domain() == "ai.onnx") graph.opset = opset.version();
  }
  for (const auto& entry : model.metadata_props()) {
    if (entry.key() == class_key_prefix + std::to_string(graph.classes.size()))
      graph.classes.push_back(entry.value());
  }
  for (const auto& tensor : model.graph().initializer()) {
    if (!graph.initializers.try_emplace(tensor.name(), reader.tensor(tensor)).second) {
      fail("it has tensor {} twice", quoted_name(tensor.name()));
    }
  }
  for (const auto& input : model.graph().input()) {
    if (!graph.initializers.contains(input.name())) graph.inputs.push_back(reader.port(input));
  }
  for (const auto& output : model.graph().output()) graph.outputs.push_back(reader.port(output));
  graph.nodes.reserve(static_cast<std::size_t>(model.graph().node_size()));
  for (const auto& node : model.graph().node()) graph.nodes.push_back(reader.node(node));
  graph.file_bytes = reader.file->available(0) + reader.external.bytes_in_use();
  return graph;
}

Tensor read_tensor(const std::string& path) {
  format::TensorProto stored;
  return *fetched(Reader(path, {}, stored).tensor(stored));
}

}  // namespace kinglet::detail::onnx_graph
