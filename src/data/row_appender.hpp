#pragma once

#include <algorithm>
#include <cstring>

#include "src/base/text_file.hpp"
#include "src/data/convert.hpp"

namespace kinglet::detail {

// Adds rows to an array whose final size is unknown.
struct RowAppender {
  void append(const TextFile& text, const unsigned char* row) {
    const std::size_t row_bytes = columns * out.type.size;
    if (columns == 0) return;
    if (rows == ready) {
      ready += std::min(rows, (std::size_t{1} << 16) / row_bytes) + 1;
      // Room that is never written costs no memory, so a guess from the file's size errs upwards.
      const double guess =
          std::min(1.25 * static_cast<double>(ready) * text.whole_over_read(), 1e15);
      if (ready > capacity) {
        capacity = std::max(capacity_for(ready, static_cast<std::size_t>(guess)), 2 * ready);
      }
      start = out.resize(ready * columns, capacity * columns);
    }
    std::memcpy(start + rows++ * row_bytes, row, row_bytes);
  }

  Elements& out;
  std::size_t columns = 0, rows = 0, ready = 0, capacity = 0;
  unsigned char* start = nullptr;
};

}  // namespace kinglet::detail
