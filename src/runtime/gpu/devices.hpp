#pragma once

#include <kinglet/device.hpp>
#include <memory>
#include <string_view>

#include "src/runtime/gpu/driver.hpp"

namespace kinglet::detail {

std::string_view name_of(Device device);

// Throws an Error that says what is missing.
std::unique_ptr<GpuDriver> open_driver(Device device);

}  // namespace kinglet::detail
