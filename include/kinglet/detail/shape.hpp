#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>

namespace kinglet::detail {

// Every size and offset in a plan is an int.
inline constexpr std::int64_t largest_size = std::numeric_limits<int>::max();

// The product of positive factors, or largest_size + 1 if it is more than largest_size.
constexpr std::int64_t capped_product(std::initializer_list<std::int64_t> factors) {
  std::int64_t product = 1;
  for (const std::int64_t factor : factors) {
    if (factor > largest_size || product * factor > largest_size) return largest_size + 1;
    product *= factor;
  }
  return product;
}

// The dimensions of one sample, outermost first.
struct Shape {
  static constexpr int max_rank = 6;

  int rank = 0;  // may exceed max_rank, for check_input to refuse
  int dimensions[max_rank] = {};

  constexpr Shape() = default;
  constexpr Shape(std::initializer_list<int> values) {
    for (const int value : values) append(value);
  }

  constexpr void append(int dimension) {
    if (rank < max_rank) dimensions[rank] = dimension;
    ++rank;
  }

  [[nodiscard]] constexpr const int* begin() const { return dimensions; }
  [[nodiscard]] constexpr const int* end() const {
    return dimensions + (rank < max_rank ? rank : max_rank);
  }
  constexpr int operator[](int axis) const { return dimensions[axis]; }

  // Capped as by capped_product.
  [[nodiscard]] constexpr std::int64_t size() const {
    std::int64_t product = 1;
    for (int axis = 0; axis < rank && axis < max_rank; ++axis) {
      product *= dimensions[axis];
      if (product > largest_size) return largest_size + 1;
    }
    return product;
  }

  constexpr bool operator==(const Shape&) const = default;
};

}  // namespace kinglet::detail
