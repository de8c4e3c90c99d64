#pragma once

#include <vector>

#include "src/graph/passes.hpp"
#include "src/graph/plan.hpp"

namespace kinglet::detail {

// Whether the operation is a Conv that Winograd's method can compute.
bool suits_winograd(const Operation& operation);

struct ConvMethod {
  int step;     // the side of Winograd's blocks, 2 or 4; or 0 for the direct sum
  double cost;  // for one sample, in floating-point operations that would take as long
};

// For a training step of this many samples.
ConvMethod cheapest_method(const op::Linear& conv, int samples);

// Rewrites each Conv for which that pays as a transform, a grouped 1x1 Linear and a transform. The
// Linears' weights lie from `first_free` on, behind the stored values, and are added to `frozen` if
// their Conv is in it.
void use_winograd(Graph& graph, int samples, int first_free, std::vector<StoredRun>& frozen);

}  // namespace kinglet::detail
