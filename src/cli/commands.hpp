#pragma once

#include <cstddef>
#include <kinglet/device.hpp>
#include <kinglet/execution_options.hpp>
#include <kinglet/file_limits.hpp>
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

struct BenchOptions {
  std::string path;
  std::size_t batch_size = 128;
  bool cross_entropy = false;  // or else the squared error
  ExecutionOptions execution;
  double seconds = 1;
};

// Prints the profile of a model file's step on random data, and the time of a prediction.
void run_bench(const BenchOptions& options, const FileLimits& limits);

}  // namespace kinglet::detail
