#pragma once

#include <concepts>
#include <cstddef>
#include <kinglet/detail/shape.hpp>
#include <string_view>

// What the definition of a Custom layer is written in.
namespace kinglet {

/// The dimensions of one sample, outermost first: `Shape{3, 8}`. It has `rank`, `[axis]`, `size()`
/// and `==`.
using Shape = detail::Shape;

/// A trainable tensor of a Custom layer. Its values start uniform from `low` to `high`.
struct Parameter {
  std::string_view name = {};
  Shape shape = {};
  double low = 0;
  double high = low;
};

/// A layer's tensors, one after the other, or their gradient. Unlike a std::span it takes an index
/// of any integer type.
template <class T>
class ParameterView {
 public:
  constexpr ParameterView(T* values, int size) : values_(values), size_(size) {}

  constexpr T& operator[](std::integral auto index) const { return values_[index]; }
  [[nodiscard]] constexpr int size() const { return size_; }
  [[nodiscard]] constexpr T* begin() const { return values_; }
  [[nodiscard]] constexpr T* end() const { return values_ + size_; }

 private:
  T* values_;
  int size_;
};

/// The values of some samples. Those of one feature stand side by side, so the loop over samples
/// should be the inner one.
template <class T>
class TileView {
 public:
  constexpr TileView(T* values, int stride) : values_(values), stride_(stride) {}

  /// `feature` is the place of a value in its sample, in row-major order.
  constexpr T& operator()(int feature, int sample) const {
    return values_[feature * stride_ + sample];
  }

 private:
  T* values_;
  std::ptrdiff_t stride_;
};

/// What a Custom layer's `forward` is given.
template <class T>
struct ForwardTile {
  int samples;  ///< any number from 1 up
  Shape input_shape;
  Shape output_shape;
  ParameterView<const T> parameters;
  TileView<const T> x;
  TileView<T> y;  ///< starts as zeros
};

/// What a Custom layer's `backward` is given.
template <class T>
struct BackwardTile {
  int samples;  ///< any number from 1 up
  Shape input_shape;
  Shape output_shape;
  ParameterView<const T> parameters;
  TileView<const T> x;
  TileView<const T> dy;
  TileView<T> dx;                       ///< starts as zeros
  ParameterView<T> parameter_gradient;  ///< add each sample's share to it
};

}  // namespace kinglet
