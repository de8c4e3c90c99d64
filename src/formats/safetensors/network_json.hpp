#pragma once

#include <kinglet/detail/network_description.hpp>
#include <kinglet/file_limits.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kinglet::detail {

// Well formed and within the limits, but not yet checked against the shape rules.
struct SavedNetwork {
  NetworkDescription description;
  // What each CustomSpec's name points into. It has nothing but that name, so it cannot be planned.
  std::vector<std::unique_ptr<std::string>> custom_names;
};

std::string network_json(const NetworkDescription& network);
SavedNetwork read_network(std::string_view json, const FileLimits& limits);

// The lowest version of the format that can hold the layers.
int version_needed(const std::vector<LayerDescription>& layers);

}  // namespace kinglet::detail
