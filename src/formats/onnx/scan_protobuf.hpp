#pragma once

#include <google/protobuf/message.h>

#include <kinglet/file_limits.hpp>
#include <map>
#include <utility>
#include <vector>

#include "src/formats/onnx/wire_reader.hpp"

namespace kinglet::detail::onnx_graph {

// Where the numbers are in the file, by TensorProto and field number.
using ValueRuns = std::map<std::pair<const google::protobuf::Message*, int>, std::vector<ByteRun>>;

// Parses all of a file but the numbers in its tensors and the notes for people, so that time and
// memory are bounded by FileLimits::header_bytes, however large the file.
ValueRuns scan(FileBytes& file, const FileLimits& limits, google::protobuf::Message& message);

}  // namespace kinglet::detail::onnx_graph
