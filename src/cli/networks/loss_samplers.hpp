#pragma once

#include <vector>

#include "src/cli/networks/workloads.hpp"

namespace kinglet::detail {

// Tiny networks that between them take every path through the losses' kernels.
const std::vector<Workload>& loss_samplers();

}  // namespace kinglet::detail
