#pragma once

#include <kinglet/detail/measurement.hpp>
#include <kinglet/losses.hpp>
#include <string>
#include <vector>

#include "src/cli/networks/workloads.hpp"
#include "src/runtime/cpu/launch_timer.hpp"

namespace kinglet::detail {

std::vector<Benchmark> kernel_benchmarks();
std::vector<Benchmark> library_benchmarks();
std::vector<Benchmark> layer_benchmarks();
std::vector<Benchmark> workload_benchmarks();
std::vector<Benchmark> objective_benchmarks();
std::vector<Benchmark> stream_benchmarks();
std::vector<Benchmark> header_benchmarks();

inline constexpr StepStage linear_stages[] = {StepStage::forward, StepStage::input_gradient,
                                              StepStage::parameter_gradient};

inline Workload squared_error_workload(const std::string& name, const NetworkDescription& network,
                                       std::size_t batch_size = 128) {
  return {name, network, plan_loss(MeanSquaredError{}), batch_size};
}

}  // namespace kinglet::detail
