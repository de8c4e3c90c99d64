#include "tests/gpu/small_programs.hpp"

#include <cstdlib>
#include <span>

#include "src/runtime/gpu/kernel_text.hpp"

namespace kinglet::test {

std::unique_ptr<detail::GpuDriver> open_driver(Device device) {
  return device == Device::cuda ? detail::open_cuda() : detail::open_metal();
}

std::string source_with(Device device, const std::string& body) {
  const char* signature =
      device == Device::cuda
          ? "extern \"C\" __global__ void __launch_bounds__(128) run(float* data)"
          : "kernel void run(device float* data [[buffer(0)]])";
  return detail::kernel_text(device) + "using L = GpuLanes<float>;\n" + signature + " {\n" + body +
         "\n}\n";
}

std::string new_comment() {
  static int count = 0;
  return "// " + std::to_string(count++) + "\n";
}

std::vector<float> run_source(detail::GpuDriver& driver, const std::string& source,
                              std::vector<float> data, int blocks, int repeats) {
  const auto bytes = std::as_writable_bytes(std::span(data));
  const auto program = driver.compile(source);
  const auto buffer = driver.allocate(bytes.size());
  driver.upload(*buffer, 0, bytes);
  const std::vector<detail::Dispatch> dispatches(static_cast<std::size_t>(repeats),
                                                 {"run", blocks});
  detail::GpuBuffer* const arguments[] = {buffer.get()};
  const auto sequence = driver.record(*program, dispatches, arguments);
  driver.enqueue(*sequence);
  driver.download(*buffer, 0, bytes);
  return data;
}

NvrtcChoice::NvrtcChoice(const char* file) {
  if (const char* value = std::getenv("KINGLET_NVRTC")) previous_ = value;
  setenv("KINGLET_NVRTC", file, 1);
}

NvrtcChoice::~NvrtcChoice() { setenv("KINGLET_NVRTC", previous_.c_str(), 1); }

}  // namespace kinglet::test
