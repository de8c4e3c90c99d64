#pragma once

#include <kinglet/history.hpp>
#include <string>

namespace kinglet::detail {

// The text of an SVG file.
std::string loss_curve(const History& history);

}  // namespace kinglet::detail
