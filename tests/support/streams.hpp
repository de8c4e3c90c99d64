#pragma once

// Compares streams with the reference on one long window.

#include <cstddef>
#include <kinglet/detail/network_description.hpp>
#include <vector>

namespace kinglet::test {

// Between a window's [channel][step] and a stream's [step][channel].
template <class T>
std::vector<T> transposed(const std::vector<T>& matrix, std::size_t rows) {
  std::vector<T> result(matrix.size());
  const std::size_t columns = matrix.size() / rows;
  for (std::size_t i = 0; i < matrix.size(); ++i)
    result[i % columns * rows + i / columns] = matrix[i];
  return result;
}

// In each precision and instruction set, and in calls of each of the `cuts` in turn, after a NaN
// and a reset. One call must give the same bits.
void check_stream(const detail::NetworkDescription& network, const std::vector<int>& cuts);

}  // namespace kinglet::test
