#include "src/data/transpose.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "src/data/shape.hpp"

namespace kinglet::detail {
namespace {

// Takes the first dimension a cache line at a time, so that both arrays are walked by whole lines.
template <std::size_t Size>
void gather(const unsigned char* from, unsigned char* to, std::span<const std::size_t> shape) {
  constexpr std::size_t tile = 64 / Size;
  const std::size_t row_length = *element_count(shape.subspan(1));
  std::vector<std::size_t> strides(shape.size(), 1);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  std::vector<std::size_t> index(shape.size());
  for (std::size_t first = 0; first < shape[0]; first += tile) {
    const std::size_t end = std::min(first + tile, shape[0]);
    for (std::size_t column = 0, offset = 0; column < row_length; ++column) {
      for (std::size_t row = first; row < end; ++row) {
        std::memcpy(to + (row * row_length + column) * Size, from + (offset + row) * Size, Size);
      }
      for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
        offset += strides[axis];
        if (++index[axis] < shape[axis]) break;
        offset -= strides[axis] * shape[axis];
        index[axis] = 0;
      }
    }
  }
}

}  // namespace

void to_row_major(unsigned char* elements, std::size_t size, std::span<const std::size_t> shape) {
  std::vector<std::size_t> extents(shape.begin(), shape.end());
  std::erase(extents, 1U);
  const std::size_t count = *element_count(extents);
  if (extents.size() < 2 || count == 0) return;
  const std::vector<unsigned char> copy(elements, elements + count * size);
  if (size == 1) gather<1>(copy.data(), elements, extents);
  if (size == 2) gather<2>(copy.data(), elements, extents);
  if (size == 4) gather<4>(copy.data(), elements, extents);
  if (size == 8) gather<8>(copy.data(), elements, extents);
}

}  // namespace kinglet::detail
