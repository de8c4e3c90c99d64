#pragma once

#include <functional>

namespace kinglet::detail {

// A loss along a line.
struct LinePoint {
  double distance = 0;
  double loss = 0;
  double slope = 0;
};

// Looks for a point that meets the strong Wolfe conditions, from `guess` on. Failing that it
// returns the lowest that it saw, which may be `start`; its loss is never higher. `keep` is called
// after each `evaluate` whose point may be the result. `rounding` is the loss's relative precision.
LinePoint search_line(LinePoint start, double guess, double rounding,
                      const std::function<LinePoint(double distance)>& evaluate,
                      const std::function<void()>& keep);

}  // namespace kinglet::detail
