#pragma once

#include <kinglet/detail/abi_check.hpp>
#include <string_view>
#include <vector>

namespace kinglet {

/// Where a Trainer or a Backprop computes.
enum class Device { cpu, cuda, metal };

/// The devices that can run here: the CPU, and each GPU whose driver and compiler both load and
/// that suits the kernels. The order says nothing of speed: a small network is faster on the CPU.
[[nodiscard]] std::vector<Device> available_devices();

/// The CPU kernels in use: "avx512", "avx2", "sse4", "neon" or "baseline". It is the widest that
/// the processor has, unless the environment variable KINGLET_ISA names a narrower one.
[[nodiscard]] std::string_view instruction_set();

}  // namespace kinglet
