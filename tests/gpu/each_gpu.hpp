#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "src/runtime/gpu/devices.hpp"
#include "tests/gpu/standin_control.hpp"

namespace kinglet::test {

class OnEachGpu : public ::testing::TestWithParam<Device> {
 protected:
  FreshStandins standins_;
};

#define KINGLET_ON_EACH_GPU(Suite)                               \
  INSTANTIATE_TEST_SUITE_P(                                      \
      On, Suite, ::testing::Values(Device::cuda, Device::metal), \
      [](const auto& each) { return std::string(detail::name_of(each.param)); })

// Values in [-1, 1] with no short period.
inline std::vector<float> wave(std::size_t count, double frequency = 1.3) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = static_cast<float>(std::sin(frequency * static_cast<double>(i)));
  }
  return values;
}

}  // namespace kinglet::test
