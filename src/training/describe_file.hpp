#pragma once

#include <kinglet/file_limits.hpp>
#include <string>

namespace kinglet::detail {

// What `kinglet inspect` prints for any safetensors file, a checkpoint included.
std::string describe_model_file(const std::string& path, const FileLimits& limits = {});

}  // namespace kinglet::detail
