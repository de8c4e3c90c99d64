#include "src/training/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace kinglet::detail {
namespace {

// The usual constants for a quasi-Newton method.
constexpr double least_decrease = 1e-4;  // of what the first slope promises
constexpr double most_slope = 0.9;       // of the first slope
constexpr int most_evaluations = 25;

// Where the cubic through both points has its minimum, counting 0 at `from` and 1 at `to`. It is
// kept within the bounds, and is `otherwise` if there is none.
double cubic_minimum(LinePoint from, LinePoint to, double least, double most, double otherwise) {
  const double width = to.distance - from.distance;
  const double rise = to.loss - from.loss;
  const double linear = from.slope * width;
  const double cubic = linear + to.slope * width - 2 * rise;
  const double square = rise - linear - cubic;
  const double place = -linear / (square + std::sqrt(square * square - 3 * cubic * linear));
  return place > 0 ? std::clamp(place, least, most) : otherwise;
}

}  // namespace

LinePoint search_line(LinePoint start, double guess, double rounding,
                      const std::function<LinePoint(double distance)>& evaluate,
                      const std::function<void()>& keep) {
  // Where losses differ by less than this, the slopes decide.
  const double noise = rounding * std::abs(start.loss);
  LinePoint best = start;
  std::optional<LinePoint> bound;  // a minimum lies between it and `best`
  for (int count = 0; count < most_evaluations; ++count) {
    const LinePoint point = evaluate(guess);
    const LinePoint before = best;
    const double enough = start.loss + least_decrease * guess * start.slope + noise;
    if (std::isfinite(point.loss + point.slope) && point.loss <= std::min(enough, best.loss)) {
      keep();
      best = point;
      if (std::abs(point.slope) <= -most_slope * start.slope) break;
      if (point.slope * (point.distance - before.distance) > 0) bound = before;
    } else {
      bound = point;
    }
    if (!bound) {
      guess = std::lerp(before.distance, best.distance, cubic_minimum(before, best, 2, 10, 10));
      continue;
    }
    if (std::abs((bound->distance - best.distance) * start.slope) < noise / 16) break;
    guess = std::lerp(best.distance, bound->distance, cubic_minimum(best, *bound, 0.1, 0.9, 0.1));
  }
  return best;
}

}  // namespace kinglet::detail
