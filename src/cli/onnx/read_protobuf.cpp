#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <bit>
#include <cstring>

#include "src/cli/convert/quoted.hpp"
#include "src/cli/onnx/external_data.hpp"
#include "src/cli/onnx/graph.hpp"
#include "src/fail.hpp"
#include "src/model_file/file_bytes.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

namespace protobuf = google::protobuf;
namespace format = ::ONNX_NAMESPACE;

[[noreturn]] void fail_to_parse() { fail("it is cut short, corrupt or no ONNX file"); }

// Two bytes of a file can become an object of hundreds, so the fields are counted before parsing.
void count_fields(protobuf::io::CodedInputStream& stream, const protobuf::Descriptor& type,
                  std::int64_t& left) {
  using Wire = protobuf::internal::WireFormatLite;
  while (const std::uint32_t tag = stream.ReadTag()) {
    if (--left < 0)
      fail("it has too many nodes and names; for a file that you trust, raise --header-bytes");
    if (Wire::GetTagWireType(tag) == Wire::WIRETYPE_START_GROUP) fail_to_parse();
    const auto* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    if (field == nullptr || field->message_type() == nullptr ||
        Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (!Wire::SkipField(&stream, tag)) fail_to_parse();
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length) || length > stream.BytesUntilLimit()) fail_to_parse();
    const auto inner = stream.IncrementRecursionDepthAndPushLimit(length);
    if (inner.second < 0) fail_to_parse();
    count_fields(stream, *field->message_type(), left);
    if (!stream.DecrementRecursionDepthAndPopLimit(inner.first)) fail_to_parse();
  }
}

template <class Message>
Message parse(const std::string& path, const FileLimits& limits) {
  FileBytes file(path);
  const std::uint64_t size = file.available(largest_size);
  if (size >= largest_size) fail("it has {} bytes, and an ONNX file is under 2 GiB", size);
  std::string bytes(size, '\0');
  file.read(0, bytes);

  protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                        static_cast<int>(size));
  stream.PushLimit(static_cast<int>(size));
  constexpr std::int64_t bytes_per_field = 20;
  std::int64_t left = limits.header_bytes / bytes_per_field;
  count_fields(stream, *Message::descriptor(), left);
  Message message;
  if (!message.ParseFromString(bytes)) fail_to_parse();
  return message;
}

Numbers decode_bytes(ElementType type, const std::string& bytes) {
  static_assert(std::endian::native == std::endian::little);
  const std::size_t width = bytes_of(type);
  Numbers values(bytes.size() / width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * width], width);
    values[i] = decode(type, bits);
  }
  return values;
}

Numbers listed_values(ElementType type, const format::TensorProto& stored) {
  Numbers values;
  const auto add_bits = [&](const auto& list) {
    for (const auto bits : list) values.push_back(decode(type, static_cast<std::uint64_t>(bits)));
  };
  if (type == ElementType::float32) return {stored.float_data().begin(), stored.float_data().end()};
  if (type == ElementType::float64)
    return {stored.double_data().begin(), stored.double_data().end()};
  if (type == ElementType::int64) {
    add_bits(stored.int64_data());
  } else if (type == ElementType::uint32 || type == ElementType::uint64) {
    add_bits(stored.uint64_data());
  } else {
    add_bits(stored.int32_data());
  }
  return values;
}

struct Reader {
  const FileLimits& limits;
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
    const auto count = static_cast<std::size_t>(count_of(tensor.shape));
    const std::size_t bytes = count * bytes_of(tensor.type);
    if (tensor.type == ElementType::string) {
      tensor.strings.assign(stored.string_data().begin(), stored.string_data().end());
    } else if (bytes_of(tensor.type) == 0) {
      return tensor;
    } else if (stored.data_location() == format::TensorProto::EXTERNAL) {
      ExternalPlace place;
      for (const auto& entry : stored.external_data()) {
        if (entry.key() == "location") place.location = entry.value();
        if (entry.key() == "offset") place.offset = entry.value();
        if (entry.key() == "length") place.length = entry.value();
      }
      tensor.values = decode_bytes(tensor.type, external.read(place, bytes));
    } else if (stored.has_raw_data()) {
      if (stored.raw_data().size() != bytes) {
        fail("its shape {} needs {} bytes, but it has {}", shape_text(tensor.shape), bytes,
             stored.raw_data().size());
      }
      tensor.values = decode_bytes(tensor.type, stored.raw_data());
    } else {
      tensor.values = listed_values(tensor.type, stored);
    }
    if (const std::size_t given = tensor.values.size() + tensor.strings.size(); given != count) {
      fail("its shape {} needs {} values, but it has {}", shape_text(tensor.shape), count, given);
    }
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
  const auto model = parse<format::ModelProto>(path, limits);
  if (!model.has_graph()) fail_to_parse();
  Reader reader{limits, ExternalData(path)};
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
  for (const auto& node : model.graph().node()) graph.nodes.push_back(reader.node(node));
  return graph;
}

Tensor read_tensor(const std::string& path) {
  const FileLimits limits;
  return Reader{limits, ExternalData(path)}.unnamed_tensor(
      parse<format::TensorProto>(path, limits));
}

}  // namespace kinglet::detail::onnx_graph
