#pragma once

#include "src/graph/plan.hpp"
#include "src/schedule/machine.hpp"

namespace kinglet::detail {

// A Conv reads the same position of every channel. Where a plane's area has a large power of two in
// it, all of those fall into a few sets of a CPU's caches and push each other out. So such values
// get a gap after each plane, with a copy for each reader or writer that needs the planes close.
void space_planes(Graph& graph, const Machine& machine);

}  // namespace kinglet::detail
