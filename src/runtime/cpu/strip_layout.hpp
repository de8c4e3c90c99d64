#pragma once

// Between the caller's rows and a tile whose samples are cut into strips.

#include <algorithm>

#include "src/graph/positions.hpp"

namespace kinglet::detail {

// Neighbouring values of a sample, which stand in one lane of neighbouring features.
struct StripRun {
  int lane;
  int feature;
  int first;  // in the sample
  int count;
  int spare;  // the features after them that lie beyond the plane
};

// Visits all that the lanes of one panel hold, in an order that keeps it in L1.
template <class Visit>
void for_each_run(const Strips& strips, int lanes, const Visit& visit) {
  constexpr int longest_run = 64;
  const Extent plane = strips.whole.plane;
  const Extent each = strips.each;
  for (int channel = 0; channel < strips.whole.channels; ++channel) {
    for (int y = 0; y < each.height; ++y) {
      for (int x = 0; x < each.width; x += longest_run) {
        const int length = std::min(longest_run, each.width - x);
        const int feature = channel * each.area() + y * each.width + x;
        Extent strip{0, 0};
        for (int lane = 0; lane < lanes; ++lane) {
          const Extent place = strip * each + Extent{y, x};
          const int count =
              is_inside(place, plane) ? std::min(length, plane.width - place.width) : 0;
          const int first = count > 0 ? channel * plane.area() + position_of(place, plane) : 0;
          visit(StripRun{lane, feature, first, count, length - count});
          if (++strip.width < strips.grid.width) continue;
          strip = {strip.height + 1 < strips.grid.height ? strip.height + 1 : 0, 0};
        }
      }
    }
  }
}

}  // namespace kinglet::detail
