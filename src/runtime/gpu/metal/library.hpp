#pragma once

#include <map>
#include <mutex>
#include <string>

#include "src/runtime/gpu/driver.hpp"
#include "src/runtime/gpu/metal/objc.hpp"

namespace kinglet::detail::metal {

// A compiled source, which all drivers of the process share.
class Library final : public GpuProgram {
 public:
  Library(Id device, const std::string& source);

  // Made on the first call for each entry. It lives as long as the library.
  Id pipeline(const std::string& entry, Unsigned threads);

 private:
  [[nodiscard]] Object new_pipeline(const std::string& entry) const;

  Object device_;
  Object library_;
  std::mutex mutex_;
  std::map<std::string, Object> pipelines_;
};

}  // namespace kinglet::detail::metal
