#pragma once

#include <kinglet/detail/geometry.hpp>

namespace kinglet::detail {

// Arithmetic on places in a plane, for the code that fills tables.

constexpr Extent operator+(Extent a, Extent b) { return {a.height + b.height, a.width + b.width}; }
constexpr Extent operator-(Extent a, Extent b) { return {a.height - b.height, a.width - b.width}; }
constexpr Extent operator*(Extent a, Extent b) { return {a.height * b.height, a.width * b.width}; }
constexpr Extent operator/(Extent a, Extent b) { return {a.height / b.height, a.width / b.width}; }
constexpr Extent operator%(Extent a, Extent b) { return {a.height % b.height, a.width % b.width}; }

constexpr Extent place_of(int position, Extent plane) {
  return {position / plane.width, position % plane.width};
}

constexpr int position_of(Extent place, Extent plane) {
  return place.height * plane.width + place.width;
}

constexpr bool is_inside(Extent place, Extent plane) {
  return place.height >= 0 && place.height < plane.height && place.width >= 0 &&
         place.width < plane.width;
}

// From a window's corner to one of its taps.
inline Extent reach_of(const Window& window, int tap) {
  return place_of(tap, window.kernel) * window.dilation;
}

}  // namespace kinglet::detail
