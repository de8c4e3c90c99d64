#pragma once

// The files named *_on_device_test.cpp are part of two programs: interface_tests runs them on the
// CPU, and gpu_tests on the stand-ins for CUDA and Metal.

#include <string>
#include <vector>

#include "src/runtime/gpu/devices.hpp"
#include "tests/interface/common.hpp"

namespace kinglet::test {

// Each program defines this.
std::vector<Device> tested_devices();

class OnDevice : public ::testing::TestWithParam<Device> {
 protected:
  const ExecutionOptions on_device_{.device = GetParam()};
};

#define KINGLET_ON_TESTED_DEVICES(Suite)                \
  INSTANTIATE_TEST_SUITE_P(                             \
      On, Suite, ::testing::ValuesIn(tested_devices()), \
      [](const auto& each) { return std::string(detail::name_of(each.param)); })

}  // namespace kinglet::test
