#include <google/protobuf/unknown_field_set.h>
#include <onnx/onnx_pb.h>

#include "src/base/fail.hpp"
#include "src/base/quoted.hpp"
#include "src/formats/onnx/external_data.hpp"
#include "src/formats/onnx/graph.hpp"
#include "src/formats/safetensors/file_bytes.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

namespace format = ::ONNX_NAMESPACE;

[[noreturn]] void fail_to_parse() { fail("it is cut short, corrupt or no ONNX file"); }

template <class Message>
std::shared_ptr<const Message> parsed(const std::string& path) {
  FileBytes file(path);
  const std::uint64_t size = file.available(largest_size);
  if (size >= largest_size) fail("it has {} bytes, and an ONNX file is under 2 GiB", size);
  std::string bytes(size, '\0');
  file.read(0, bytes);
  auto message = std::make_shared<Message>();
  if (!message->ParseFromString(bytes)) fail_to_parse();
  return message;
}

// Calls `use` with the field that lists a tensor's values where there is no raw data.
auto with_list(const format::TensorProto& stored, const auto& use) {
  const auto type = static_cast<ElementType>(stored.data_type());
  if (type == ElementType::float32) return use(stored.float_data());
  if (type == ElementType::float64) return use(stored.double_data());
  if (type == ElementType::int64) return use(stored.int64_data());
  if (type == ElementType::uint32 || type == ElementType::uint64) return use(stored.uint64_data());
  return use(stored.int32_data());
}

Numbers numbers_in(const format::TensorProto& stored) {
  const auto type = static_cast<ElementType>(stored.data_type());
  if (stored.has_raw_data()) return decode_all(type, stored.raw_data());
  return with_list(stored, [&]<class Number>(const google::protobuf::RepeatedField<Number>& list) {
    if constexpr (std::is_floating_point_v<Number>) {
      return Numbers(list.begin(), list.end());
    } else {
      Numbers values;
      for (const Number bits : list) values.push_back(decode(type, std::uint64_t(bits)));
      return values;
    }
  });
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

void check_count(const Tensor& tensor, int given) {
  const std::int64_t count = count_of(tensor.shape);
  if (given == count) return;
  fail("its shape {} needs {} values, but it has {}", shape_text(tensor.shape), count, given);
}

struct Reader {
  FileLimits limits;
  ExternalData external;
  std::shared_ptr<const void> owner;  // of the messages, from which values are fetched later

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
      check_count(tensor, stored.string_data_size());
    }
    if (bytes_of(tensor.type) == 0) return tensor;
    if (stored.data_location() == format::TensorProto::EXTERNAL) {
      tensor.fetch = [type = tensor.type, bytes, place = external.locate(place_of(stored), bytes)] {
        std::string raw(bytes, '\0');
        FileBytes(place.first).read(place.second, raw);
        return decode_all(type, raw);
      };
      return tensor;
    }
    if (!stored.has_raw_data()) {
      check_count(tensor, with_list(stored, [](const auto& list) { return list.size(); }));
    } else if (stored.raw_data().size() != bytes) {
      fail("its shape {} needs {} bytes, but it has {}", shape_text(tensor.shape), bytes,
           stored.raw_data().size());
    }
    tensor.fetch = [kept = std::shared_ptr<const format::TensorProto>(owner, &stored)] {
      return numbers_in(*kept);
    };
    return tensor;
  }

  Constant tensor(const format::TensorProto& stored) try {
    return std::make_shared<const Tensor>(unnamed_tensor(stored));
  } catch (const Error& error) {
    fail("tensor {}: {}", quoted_name(stored.name()), error.what());
  }

  Attribute attribute(const format::AttributeProto& stored) {
    using Kind = format::AttributeProto;
    if (!stored.ref_attr_name().empty()) return AttributeReference{stored.ref_attr_name()};
    // clang-format off
    switch (stored.type()) {
      case Kind::INT:     return std::int64_t{stored.i()};
      case Kind::FLOAT:   return double{stored.f()};
      case Kind::STRING:  return stored.s();
      case Kind::TENSOR:  return tensor(stored.t());
      case Kind::GRAPH:   return std::make_shared<const Graph>(graph(stored.g()));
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

  [[nodiscard]] GraphPort port(const format::ValueInfoProto& stored) const {
    const auto& type = stored.type().tensor_type();
    GraphPort result{stored.name(), static_cast<ElementType>(type.elem_type())};
    if (!type.has_shape()) return result;
    check_rank(type.shape().dim_size());
    Integers& shape = result.shape.emplace();
    for (const auto& size : type.shape().dim()) {
      shape.push_back(size.dim_value() > 0 ? size.dim_value() : open_size);
      result.axis_names.push_back(size.dim_param());
    }
    return result;
  }

  Graph graph(const format::GraphProto& stored) {
    Graph result;
    for (const auto& one : stored.initializer()) {
      if (!result.initializers.try_emplace(one.name(), tensor(one)).second) {
        fail("it has tensor {} twice", quoted_name(one.name()));
      }
    }
    for (const auto& input : stored.input()) {
      if (!result.initializers.contains(input.name())) result.inputs.push_back(port(input));
    }
    for (const auto& output : stored.output()) result.outputs.push_back(port(output));
    for (const auto& one : stored.node()) result.nodes.push_back(node(one));
    return result;
  }

  // The classes of ONNX before 1.14 have no member for the defaults, so they are found by number.
  Attributes defaults(const format::FunctionProto& stored) {
    constexpr int defaults_field = 11;
    google::protobuf::UnknownFieldSet fields;
    if (!fields.ParseFromString(stored.SerializeAsString())) fail_to_parse();
    Attributes found;
    for (int index = 0; index < fields.field_count(); ++index) {
      const google::protobuf::UnknownField& field = fields.field(index);
      if (field.number() != defaults_field || field.type() != field.TYPE_LENGTH_DELIMITED) continue;
      const auto one = std::make_shared<format::AttributeProto>();
      if (!one->ParseFromString(std::string(field.length_delimited()))) fail_to_parse();
      const auto outer = std::exchange(owner, one);
      found[one->name()] = attribute(*one);
      owner = outer;
    }
    return found;
  }

  LocalFunction function(const format::FunctionProto& stored) {
    Graph body;
    for (const std::string& name : stored.input()) body.inputs.push_back({name});
    for (const std::string& name : stored.output()) body.outputs.push_back({name});
    for (const auto& one : stored.node()) body.nodes.push_back(node(one));
    return {std::make_shared<const Graph>(std::move(body)), defaults(stored)};
  }
};

}  // namespace

Graph read_graph(const std::string& path, const FileLimits& limits) {
  const auto model = parsed<format::ModelProto>(path);
  if (!model->has_graph()) fail_to_parse();
  Reader reader{limits, ExternalData(path), model};
  Graph graph = reader.graph(model->graph());
  graph.producer = model->producer_name() + " " + model->producer_version();
  for (const auto& opset : model->opset_import()) {
    if (opset.domain().empty() || opset.domain() == "ai.onnx") graph.opset = opset.version();
  }
  for (const auto& entry : model->metadata_props()) {
    if (entry.key() == class_key_prefix + std::to_string(graph.classes.size()))
      graph.classes.push_back(entry.value());
  }
  for (const auto& one : model->functions()) {
    if (!graph.functions.try_emplace({one.domain(), one.name()}, reader.function(one)).second) {
      fail("it overloads function {}; inline its functions with onnx.inliner",
           quoted_name(one.name()));
    }
  }
  graph.file_bytes = model->ByteSizeLong() + reader.external.bytes_in_use();
  return graph;
}

Tensor read_tensor(const std::string& path) {
  const auto stored = parsed<format::TensorProto>(path);
  return *fetched(Reader{{}, ExternalData(path), stored}.tensor(*stored));
}

}  // namespace kinglet::detail::onnx_graph
