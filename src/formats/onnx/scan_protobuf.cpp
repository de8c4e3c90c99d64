#include "src/formats/onnx/scan_protobuf.hpp"

#include <google/protobuf/descriptor.h>
#include <onnx/onnx_pb.h>

#include <kinglet/detail/shape.hpp>

namespace kinglet::detail::onnx_graph {
namespace {

namespace format = ::ONNX_NAMESPACE;
using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

bool is_unused(const Field& field) {
  return field.name() == "doc_string" || field.name() == "value_info" ||
         (field.name() == "metadata_props" &&
          field.containing_type() != format::ModelProto::descriptor());
}

bool holds_numbers(const Field& field) {
  return field.containing_type() == format::TensorProto::descriptor() &&
         (field.is_packed() || field.number() == format::TensorProto::kRawDataFieldNumber);
}

// Protobuf ignores a field that comes in another form than its own.
bool has_form(const Field& field, WireType type) {
  if (field.type() == Field::TYPE_MESSAGE || field.cpp_type() == Field::CPPTYPE_STRING ||
      (field.is_repeated() && type == WireType::sized)) {
    return type == WireType::sized;
  }
  if (field.type() == Field::TYPE_FLOAT) return type == WireType::fixed32;
  return type == (field.type() == Field::TYPE_DOUBLE ? WireType::fixed64 : WireType::varint);
}

class Scanner {
 public:
  Scanner(FileBytes& file, const FileLimits& limits)
      : wire_(file),
        fields_left_(limits.header_bytes / bytes_per_field),
        bytes_left_(limits.header_bytes) {}

  ValueRuns runs;

  void read(Message& message, std::uint64_t end, int depth) {
    if (depth > deepest) fail_to_parse();
    std::string plain;  // the fields that Protobuf is left to parse
    while (wire_.position < end && wire_.has_byte()) {
      const std::uint64_t start = wire_.position;
      const std::uint64_t tag = wire_.varint();
      if (tag < 8 || tag >> 32 != 0) fail_to_parse();
      const auto type = static_cast<WireType>(tag % 8);
      const ByteRun run = wire_.skip(type, end);
      spend(fields_left_, 1);
      const Field* field = message.GetDescriptor()->FindFieldByNumber(static_cast<int>(tag / 8));
      if (field == nullptr || is_unused(*field) || !has_form(*field, type)) continue;

      if (field->type() == Field::TYPE_MESSAGE) {
        const auto& access = *message.GetReflection();
        wire_.position = run.offset;
        read(field->is_repeated() ? *access.AddMessage(&message, field)
                                  : *access.MutableMessage(&message, field),
             run.end(), depth + 1);
      } else if (holds_numbers(*field)) {
        std::vector<ByteRun>& known = runs[{&message, field->number()}];
        if (!field->is_repeated()) known.clear();
        known.push_back(run);
      } else {
        if (field->is_packable() && type == WireType::sized) {
          spend(fields_left_, field->type() == Field::TYPE_FLOAT ? run.size / 4 : run.size);
        }
        spend(bytes_left_, run.size);
        for (wire_.position = start; wire_.position < run.end();) {
          plain += static_cast<char>(wire_.byte());
        }
      }
    }
    if (!plain.empty() && !message.MergeFromString(plain)) fail_to_parse();
  }

 private:
  static constexpr std::int64_t bytes_per_field = 20;  // two bytes can become an object of hundreds
  static constexpr int deepest = 100;                  // as in Protobuf

  static void spend(std::int64_t& left, std::uint64_t amount) {
    left -= static_cast<std::int64_t>(amount);
    if (left < 0) {
      fail("it has too many nodes and names; for a file that you trust, raise --header-bytes");
    }
  }

  WireReader wire_;
  std::int64_t fields_left_;
  std::int64_t bytes_left_;
};

}  // namespace

ValueRuns scan(FileBytes& file, const FileLimits& limits, Message& message) {
  if (const std::uint64_t size = file.available(0); size >= largest_size) {
    fail("it has {} bytes, and an ONNX file is under 2 GiB", size);
  }
  Scanner scanner(file, limits);
  scanner.read(message, largest_size, 0);
  return std::move(scanner.runs);
}

}  // namespace kinglet::detail::onnx_graph
