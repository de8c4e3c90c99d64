#pragma once

#include <cstddef>
#include <span>

namespace kinglet::detail {

// Reorders a column-major array, whose elements have `size` bytes, by way of a copy.
void to_row_major(unsigned char* elements, std::size_t size, std::span<const std::size_t> shape);

}  // namespace kinglet::detail
