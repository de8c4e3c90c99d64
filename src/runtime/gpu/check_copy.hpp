#pragma once

#include <cstddef>

#include "src/base/fail.hpp"

namespace kinglet::detail {

inline void check_copy(std::size_t offset, std::size_t bytes, std::size_t buffer_bytes) {
  if (offset <= buffer_bytes && bytes <= buffer_bytes - offset) return;
  fail("A copy of {} bytes at offset {} does not fit a GPU buffer of {} bytes", bytes, offset,
       buffer_bytes);
}

}  // namespace kinglet::detail
