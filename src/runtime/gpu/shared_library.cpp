#include "src/runtime/gpu/shared_library.hpp"

#include <dlfcn.h>

#include "src/base/fail.hpp"

namespace kinglet::detail {

SharedLibrary::SharedLibrary(const std::string& problem, const std::vector<std::string>& files) {
  std::string reasons;
  for (const std::string& file : files) {
    handle_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) {
      file_ = file;
      return;
    }
    const char* reason = dlerror();
    reasons.append(reasons.empty() ? "" : "; ").append(reason != nullptr ? reason : file);
  }
  fail("{} ({})", problem, reasons);
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr)
    fail("{} has no function {}: it is too old, or the wrong file", file_, name);
  return address;
}

}  // namespace kinglet::detail
