#pragma once

#include <kinglet/detail/float_mode.hpp>

namespace kinglet::detail {

// While it lives, this thread rounds to nearest, traps on nothing and flushes subnormals to zero:
// they are up to a hundred times slower, and a decaying moment reaches them sooner or later.
class FlushSubnormals {
 public:
  FlushSubnormals();
  ~FlushSubnormals();
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  KernelMode mode_;
};

}  // namespace kinglet::detail
