#pragma once

#include <kinglet/file_limits.hpp>
#include <string>
#include <string_view>

#include "src/formats/safetensors/stored_model.hpp"

namespace kinglet::detail {

// A .onnx or a .safetensors file, by its extension.
StoredModel read_any_model(std::string_view command, const std::string& path,
                           const FileLimits& limits);

// Goes by the two extensions. Returns a few lines on what was written.
std::string convert_file(const std::string& from, const std::string& to,
                         const FileLimits& limits = {});

// What a .onnx or a safetensors file holds.
std::string inspect_file(const std::string& path, const FileLimits& limits = {});

}  // namespace kinglet::detail
