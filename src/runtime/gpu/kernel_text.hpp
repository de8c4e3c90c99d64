#pragma once

#include <kinglet/device.hpp>
#include <string>

namespace kinglet::detail {

// The files of kernels/ as one text in the device's language, with no #include of ours left: its
// Lanes policy, tile.h, operators and all kernels. What follows it may use the policy
// `GpuLanes<Real>`, whose `warp()` numbers the warps of a launch.
std::string kernel_text(Device device);

}  // namespace kinglet::detail
