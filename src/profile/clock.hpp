#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <utility>

#include "src/base/stopwatch.hpp"

namespace kinglet::detail {

// A function that makes a number of calls, and returns the seconds that they took.
template <class Call>
auto timed(Call call) {
  return [call = std::move(call)](std::size_t calls) mutable {
    const Stopwatch clock;
    for (std::size_t i = 0; i < calls; ++i) call();
    return clock.seconds();
  };
}

inline std::string as_time(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:.0f} ns", seconds * 1e9);
  if (seconds < 1e-3) return fmt::format("{:.1f} us", seconds * 1e6);
  return seconds < 1 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

}  // namespace kinglet::detail
