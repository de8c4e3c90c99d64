#pragma once

#include <kinglet/summary.hpp>
#include <string>

namespace kinglet::detail {

// With a further column for each layer's options, such as its stride, padding and groups.
std::string summary_with_options(const NetworkDescription& network);

}  // namespace kinglet::detail
