#pragma once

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

}  // namespace kinglet::detail
