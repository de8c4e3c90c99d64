#pragma once

#include "tests/support/expected.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {

// Compares a Predictor's outputs with the expected ones, in each precision and instruction set.
void check(const Expected& expected);
void check(const detail::NetworkDescription& network, std::size_t samples = 1);

// A fixed, irregular walk through the combinations of many settings.
class Picker {
 public:
  int from(int low, int high) {
    state_ = state_ * 1664525U + 1013904223U;
    return low + static_cast<int>(state_ >> 16) % (high - low + 1);
  }
  detail::PerAxis sizes(int rank, int low, int high) {
    using detail::PerAxis;
    return rank == 2 ? PerAxis(from(low, high)) : PerAxis{from(low, high), from(low, high)};
  }
  Shape image(int channels) {
    const int width = from(0, 2) == 0 ? from(1, 70) : from(1, 12);
    return from(0, 2) == 0 ? Shape{channels, 2 * width} : Shape{channels, from(1, 8), width};
  }

 private:
  unsigned state_ = 1;
};

inline int sweep_length() { return sweeps_are_sampled() ? 60 : 600; }

}  // namespace kinglet::test
