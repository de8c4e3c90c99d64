#pragma once

#include <string_view>
#include <vector>

#include "src/profile/workload.hpp"

namespace kinglet::detail {

// The networks by which Kinglet's speed is judged.
const std::vector<Workload>& workloads();
// Those that only benchmarks run, since they would take an emulated GPU too long.
const std::vector<Workload>& benchmark_networks();
const Workload& workload(std::string_view name);

// Small networks that between them hold every built-in kind of layer and every way in which an
// activation is run, for checking one back end against another.
const std::vector<Workload>& layer_samplers();

}  // namespace kinglet::detail
