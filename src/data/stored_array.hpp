#pragma once

#include <kinglet/detail/elements.hpp>
#include <string_view>
#include <vector>

#include "src/base/byte_source.hpp"

namespace kinglet::detail {

// What the header of a binary file says about the bytes after it.
struct StoredArray {
  NumberType type;
  bool is_big_endian = false;
  bool is_column_major = false;
  std::vector<std::size_t> shape = {};
};

// Reads the rest of `source`, which must be exactly that array, into `out` in row-major order.
void read_stored_array(std::string_view path, ByteSource& source, const StoredArray& array,
                       Elements& out);

}  // namespace kinglet::detail
