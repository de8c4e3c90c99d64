#include "src/runtime/gpu/devices.hpp"

#include "src/base/fail.hpp"

namespace kinglet::detail {

std::string_view name_of(Device device) {
  return device == Device::cuda ? "cuda" : device == Device::metal ? "metal" : "cpu";
}

std::unique_ptr<GpuDriver> open_driver(Device device) {
  if (device == Device::cuda) return open_cuda();
  if (device == Device::metal) return open_metal();
  fail("device {} is not a GPU; use Device::cuda or Device::metal", static_cast<int>(device));
}

}  // namespace kinglet::detail

std::vector<kinglet::Device> kinglet::available_devices() {
  std::vector devices{Device::cpu};
  for (const Device device : {Device::cuda, Device::metal}) {
    try {
      detail::open_driver(device)->check_suitable();
      devices.push_back(device);
    } catch (const Error&) {
      continue;  // `kinglet info` gives the reason
    }
  }
  return devices;
}
