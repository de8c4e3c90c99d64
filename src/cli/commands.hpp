#pragma once

#include <cstddef>
#include <kinglet/device.hpp>
#include <string>
#include <vector>

namespace kinglet::detail {

void print_info();

struct SelftestOptions {
  std::vector<Device> devices;    // if none: every GPU there is, or else the CPU
  std::vector<std::string> only;  // if none: every network
  std::size_t most_samples = 0;   // in a batch; 0 means each network's own
};

// Returns whether every result matched.
bool run_selftest(const SelftestOptions& options);

}  // namespace kinglet::detail
