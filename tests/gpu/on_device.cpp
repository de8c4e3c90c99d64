#include "tests/interface/on_device.hpp"

namespace kinglet::test {

std::vector<Device> tested_devices() { return {Device::cuda, Device::metal}; }

}  // namespace kinglet::test
