#pragma once

#include <kinglet/count.hpp>
#include <kinglet/device.hpp>

namespace kinglet {

/// Where a Trainer, a Backprop or `Model::predict` computes, and on how many threads.
struct ExecutionOptions {
  Count threads = 0;  ///< 0 means all
  Device device = Device::cpu;
  /// Rules out Winograd's method, which a Trainer on a CPU uses for the 3x3 Convs that it speeds
  /// up.
  bool direct_convolution = false;
};

}  // namespace kinglet
