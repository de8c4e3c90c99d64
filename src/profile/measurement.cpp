#include <algorithm>
#include <kinglet/detail/measurement.hpp>

namespace kinglet::detail {

Measurement::Measurement(Subject subject) : subject_(std::move(subject)) {
  // Long enough to hide the clock, and short enough that some repeats go undisturbed.
  constexpr double shortest_repeat = 200e-6;
  constexpr std::size_t most_calls = 1 << 16;
  first_peak_ = subject_.peak();
  repeat();  // allocates, and fills the caches
  for (repeat(); least_ * static_cast<double>(calls_) < shortest_repeat && calls_ < most_calls;
       repeat()) {
    calls_ *= 2;
    // A few calls are too short for a coarse clock.
    least_ = rivals_least_ = std::numeric_limits<double>::infinity();
  }
  repeat();
}

void Measurement::repeat() {
  const auto count = static_cast<double>(calls_);
  least_ = std::min(least_, subject_.calls(calls_) / count);
  if (subject_.rival) rivals_least_ = std::min(rivals_least_, subject_.rival(calls_) / count);
}

std::vector<std::pair<std::string, double>> Measurement::counters() const {
  std::vector<std::pair<std::string, double>> counters;
  const bool has_flops = subject_.flops > 0;
  if (has_flops || subject_.bytes > 0) {
    const double rate = (has_flops ? subject_.flops : subject_.bytes) / least_;
    const double peak = std::max(first_peak_, subject_.peak());
    counters = {{has_flops ? "GFLOP/s" : "GB/s", rate / 1e9},
                {"peak", peak / 1e9},
                {"%_of_peak", 100 * rate / peak}};
  }
  if (subject_.rival) counters.emplace_back("ratio", least_ / rivals_least_);
  return counters;
}

}  // namespace kinglet::detail
