#pragma once

#include <kinglet/detail/shape.hpp>

namespace kinglet::detail {

// A pair of sizes or offsets in a plane. One-dimensional data has a height of 1.
struct Extent {
  int height = 1;
  int width = 1;
  [[nodiscard]] constexpr int area() const { return height * width; }
  constexpr bool operator==(const Extent&) const = default;
};

// One sample as [channels][height][width]. Flat data is all channels.
struct Image {
  int channels = 1;
  Extent plane;
  [[nodiscard]] constexpr int size() const { return channels * plane.area(); }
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
