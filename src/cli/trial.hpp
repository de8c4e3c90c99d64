#pragma once

#include <kinglet/device.hpp>

#include "src/cli/networks/workloads.hpp"

namespace kinglet::detail {

// A few steps on a device beside the same on the CPU in double. Errors are relative, in the 2-norm.
struct Trial {
  double loss_error = 0;  // of the steps' losses
  double gradient_error = 0;
  double update_error = 0;      // of all that the steps added to the parameters
  double step_seconds = 0;      // with the copies to and from the device
  double fit_step_seconds = 0;  // in a run of steps on data that is already there
};

template <class T>
Trial run_trial(const Workload& workload, Device device);

// The same for the objective of Burgers' equation, which has no time in `fit`.
template <class T>
Trial run_objective_trial(std::size_t points, Device device);

}  // namespace kinglet::detail
