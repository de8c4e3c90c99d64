#include "tests/interface/on_device.hpp"

namespace kinglet::test {

std::vector<Device> tested_devices() { return {Device::cpu}; }

}  // namespace kinglet::test
