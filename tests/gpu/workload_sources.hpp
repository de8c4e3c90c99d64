#pragma once

#include <gtest/gtest.h>

#include <kinglet/device.hpp>
#include <string>
#include <vector>

#include "src/cli/networks/workloads.hpp"

namespace kinglet::test {

// The program that trains `workload` at its batch size.
std::string training_source(const detail::Workload& workload, Device device, int real_bytes);

// A test for each workload, and for each of the networks that hold the other kinds of layer.
class EachWorkload : public testing::TestWithParam<detail::Workload> {
 public:
  static std::vector<detail::Workload> all();
  static std::string name_of(const testing::TestParamInfo<detail::Workload>& test);
};

}  // namespace kinglet::test
