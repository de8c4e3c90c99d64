#include "src/data/shape.hpp"

#include <algorithm>
#include <kinglet/array.hpp>

#include "src/base/fail.hpp"

namespace kinglet::detail {

std::optional<std::size_t> element_count(std::span<const std::size_t> shape) {
  if (std::find(shape.begin(), shape.end(), 0U) != shape.end()) return 0;
  std::size_t count = 1;
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) return std::nullopt;
  }
  return count;
}

std::string shape_text(std::span<const std::size_t> shape) {
  if (shape.empty()) return "()";
  std::string text;
  for (const std::size_t extent : shape) {
    if (!text.empty()) text += 'x';
    text += std::to_string(extent);
  }
  return text;
}

void check_array_shape(std::span<const std::size_t> shape, std::size_t size) {
  if (element_count(shape) != size) {
    fail("Array: {} values do not make the shape {}", size, shape_text(shape));
  }
}

}  // namespace kinglet::detail
