#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kinglet::detail {

// Labels of any integer type, read where the caller keeps them.
struct LabelSpan {
  const void* data = nullptr;
  std::size_t size = 0;
  std::size_t bytes_each = 0;  // 1, 2, 4 or 8
  bool is_signed = false;
  std::optional<std::int64_t> ignored = {};  // reads as -1, which the loss leaves out

  // An unsigned label of 2^63 or more comes out negative.
  [[nodiscard]] std::int64_t operator[](std::size_t index) const;
};

}  // namespace kinglet::detail
