#include <fmt/format.h>
#include <fmt/ranges.h>

#include <kinglet/error.hpp>

#include "src/cli/commands.hpp"
#include "src/runtime/cpu/instruction_set.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/runtime/gpu/devices.hpp"

namespace kinglet::detail {
namespace {

std::string describe_gpu(Device device) {
  try {
    const auto driver = open_driver(device);
    driver->check_suitable();
    return fmt::format("{}, {} MiB available", driver->device_name(),
                       driver->available_bytes() >> 20);
  } catch (const Error& error) {
    return fmt::format("not available: {}", error.what());
  }
}

}  // namespace

void print_info() {
  const auto row = [](std::string_view name, std::string_view text) {
    fmt::print("{:<18}{}\n", name, text);
  };
  std::vector<std::string_view> sets;
  for (const InstructionSet set : supported_instruction_sets()) sets.push_back(name_of(set));
  const std::string_view in_use = instruction_set();
  row("Kinglet", KINGLET_VERSION);
  row("instruction sets", fmt::format("{} (in use: {})", fmt::join(sets, ", "), in_use));
  row("threads", std::to_string(resolve_threads(0)));
  for (const Device device : {Device::cuda, Device::metal})
    row(name_of(device), describe_gpu(device));
}

}  // namespace kinglet::detail
