#pragma once

#include "src/schedule/memory.hpp"

namespace kinglet::detail {

// Sets the sizes of a panel, and how many of those a tile has.
void choose_tile_size(const Graph& graph, const MemoryPlan& memory, const Machine& machine,
                      std::size_t parameter_count, Schedule& schedule);

}  // namespace kinglet::detail
