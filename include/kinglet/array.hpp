#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace kinglet {
namespace detail {

// Throws unless an array of that shape has `size` elements.
void check_array_shape(std::span<const std::size_t> shape, std::size_t size);

}  // namespace detail

/// Numbers in row-major order with a shape: what the file readers return.
template <class T>
  requires(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>)
class Array {
 public:
  using value_type = T;

  /// An empty array.
  Array() = default;

  /// Takes `values` as an array of that shape. Throws `Error` if their number does not match.
  explicit Array(std::vector<std::size_t> shape, std::vector<T> values)
      : shape_(std::move(shape)), values_(std::move(values)) {
    detail::check_array_shape(shape_, values_.size());
  }

  /// The extent of each dimension, outermost first.
  [[nodiscard]] const std::vector<std::size_t>& shape() const noexcept { return shape_; }

  /// The number of elements, over all dimensions.
  [[nodiscard]] std::size_t size() const noexcept { return values_.size(); }
  [[nodiscard]] bool empty() const noexcept { return values_.empty(); }

  [[nodiscard]] T* data() noexcept { return values_.data(); }
  [[nodiscard]] const T* data() const noexcept { return values_.data(); }
  [[nodiscard]] T* begin() noexcept { return data(); }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() noexcept { return data() + size(); }
  [[nodiscard]] const T* end() const noexcept { return data() + size(); }

  /// The element at a flat index.
  T& operator[](std::size_t index) { return values_[index]; }
  const T& operator[](std::size_t index) const { return values_[index]; }

 private:
  std::vector<std::size_t> shape_;
  std::vector<T> values_;
};

}  // namespace kinglet
