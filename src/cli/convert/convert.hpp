#pragma once

#include <kinglet/file_limits.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "src/formats/safetensors/stored_model.hpp"

namespace kinglet::detail {

// A .onnx, .safetensors, .nam or .json file, by its extension. Only the last two take a window.
StoredModel read_any_model(std::string_view command, const std::string& path,
                           const FileLimits& limits, std::optional<int> window = {});

// Goes by the two extensions. Returns a few lines on what was written.
std::string convert_file(const std::string& from, const std::string& to,
                         const FileLimits& limits = {}, std::optional<int> window = {});

// What such a file holds.
std::string inspect_file(const std::string& path, const FileLimits& limits = {});

}  // namespace kinglet::detail
