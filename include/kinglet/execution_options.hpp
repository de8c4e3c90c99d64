#pragma once

#include <kinglet/count.hpp>
#include <kinglet/device.hpp>

namespace kinglet {

/// Where a Trainer, a Backprop or `Model::predict` computes, and on how many threads.
struct ExecutionOptions {
  Count threads = 0;  ///< 0 means all
  Device device = Device::cpu;
};

}  // namespace kinglet
