#pragma once

#include <kinglet/device.hpp>
#include <memory>
#include <string>
#include <vector>

#include "src/runtime/gpu/driver.hpp"

namespace kinglet::test {

std::unique_ptr<detail::GpuDriver> open_driver(Device device);

// The kernels' text and one entry, `run`, whose `body` sees `float* data` and the policy `L`.
std::string source_with(Device device, const std::string& body);

// A comment that no source of this process has had, to get past its cache of compiled ones.
std::string new_comment();

// Uploads `data`, launches `run` `repeats` times in one sequence, and downloads.
std::vector<float> run_source(detail::GpuDriver& driver, const std::string& source,
                              std::vector<float> data, int blocks = 1, int repeats = 1);

// Sets KINGLET_NVRTC for a scope. Empty, it lets the driver search for the real one.
class NvrtcChoice {
 public:
  explicit NvrtcChoice(const char* file);
  NvrtcChoice(const NvrtcChoice&) = delete;
  NvrtcChoice& operator=(const NvrtcChoice&) = delete;
  ~NvrtcChoice();

 private:
  std::string previous_;
};

}  // namespace kinglet::test
