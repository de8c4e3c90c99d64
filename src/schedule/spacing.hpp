#pragma once

#include <vector>

#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

struct SpacedOperation {
  Operation operation;
  int spacing = 0;  // features that it leaves free after each plane of its result
};

// A Conv reads the same position of every channel. Where a plane's area has a large power of two in
// it, all of those fall into a few sets of a CPU's caches and push each other out. So such planes
// are spaced apart, with a copy on either side of the Conv if its neighbour needs them close.
std::vector<SpacedOperation> space_planes(const std::vector<Operation>& operations,
                                          const Machine& machine);

}  // namespace kinglet::detail
