#include "src/runtime/gpu/cuda/context.hpp"

#include <array>

#include "src/base/fail.hpp"

namespace kinglet::detail::cuda {

Context::Context()
    : api_{SharedLibrary("CUDA: cannot load NVIDIA's driver; is it installed?", {"libcuda.so.1"})} {
  const auto call_bare = [&](const auto& function, auto... arguments) {
    check(function.symbol, function.call(arguments...));
  };
  call_bare(api_.initialize, 0U);
  call_bare(api_.driver_version, &version_);
  call_bare(api_.get_device, &device_, 0);

  std::array<char, 256> name{};
  call_bare(api_.device_name, name.data(), static_cast<int>(name.size() - 1), device_);
  device_name_ = name.data();

  int major = 0;
  int minor = 0;
  call_bare(api_.device_attribute, &major, capability_major_attribute, device_);
  call_bare(api_.device_attribute, &minor, capability_minor_attribute, device_);
  architecture_ = 10 * major + minor;

  call_bare(api_.retain_context, &handle_, device_);
}

Context::~Context() { api_.release_context.call(device_); }

void Context::check(const char* symbol, Status status) const {
  if (status == 0) return;
  const char* name = nullptr;
  const char* text = nullptr;
  if (api_.error_name.call(status, &name) != 0 || api_.error_text.call(status, &text) != 0) {
    fail("CUDA: {} failed with error {}", symbol, status);
  }
  fail("CUDA: {} failed with {}: {}", symbol, name, text);
}

}  // namespace kinglet::detail::cuda
