#pragma once

#include <compare>
#include <kinglet/detail/shape.hpp>

namespace kinglet::detail {

// A pair of sizes or offsets in a plane. One-dimensional data has a height of 1.
struct Extent {
  int height = 1;
  int width = 1;
  [[nodiscard]] constexpr int area() const { return height * width; }
  constexpr auto operator<=>(const Extent&) const = default;
};

// One sample as [channels][height][width]. Flat data is all channels.
struct Image {
  int channels = 1;
  Extent plane;
  [[nodiscard]] constexpr int size() const { return channels * plane.area(); }
  constexpr auto operator<=>(const Image&) const = default;
};

// An image cut into a grid of strips, which lie row by row in neighbouring lanes. The last ones may
// have spare positions, beyond the plane.
struct Strips {
  Image whole;
  Extent grid;
  Extent each;

  [[nodiscard]] constexpr int count() const { return grid.area(); }
  [[nodiscard]] constexpr Image part() const { return {whole.channels, each}; }
  [[nodiscard]] constexpr bool has_spare() const {
    return grid.height * each.height > whole.plane.height ||
           grid.width * each.width > whole.plane.width;
  }
  constexpr auto operator<=>(const Strips&) const = default;
};

// How a kernel slides over a plane.
struct Window {
  Extent kernel;
  Extent stride;
  Extent dilation;
};

// The outputs of a pool, and where its window lies for each.
struct Pooling {
  Image input;
  Image output;
  Window window;
  Extent before = {0, 0};  // the padding
  Extent after = {0, 0};
  bool counts_padding = true;
};

// Values as [channel][position].
struct Planes {
  int channels = 1;
  int positions = 1;
};

constexpr Planes planes_of(Shape shape) {
  return {shape[0], static_cast<int>(shape.size() / shape[0])};
}

}  // namespace kinglet::detail
