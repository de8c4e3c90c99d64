#pragma once

#include <kinglet/file_limits.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "src/formats/onnx/graph.hpp"

namespace kinglet::detail {

// A .onnx, .safetensors, .nam or .json file, by its extension. Only the first takes the options,
// and only the last two a window.
StoredModel read_any_model(std::string_view command, const std::string& path,
                           const FileLimits& limits, std::optional<int> window = {},
                           const onnx_graph::ImportOptions& options = {},
                           std::string* remarks = nullptr);

// Goes by the two extensions. Returns a few lines on what was written.
std::string convert_file(const std::string& from, const std::string& to,
                         const FileLimits& limits = {}, std::optional<int> window = {},
                         const onnx_graph::ImportOptions& options = {});

// What such a file holds.
std::string inspect_file(const std::string& path, const FileLimits& limits = {},
                         const onnx_graph::ImportOptions& options = {});

}  // namespace kinglet::detail
