#pragma once

#include <vector>

#include "src/schedule/emitter.hpp"

namespace kinglet::detail {

// For each position of a plane, its entries for a SumListed.
using Lists = std::vector<std::vector<int>>;

void launch_lists(Emitter& to, int channels, const Lists& lists, bool crosses_lanes);

// For each position and strip, the position in the whole plane, or -1.
std::vector<int> places_of(const Strips& strips);

}  // namespace kinglet::detail
