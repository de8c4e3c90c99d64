#pragma once

#include <fmt/format.h>

#include <kinglet/error.hpp>
#include <limits>
#include <string_view>

namespace kinglet::detail {

// A network that kernels cannot address as it was scheduled. It may fit a narrower panel.
class TooLarge : public Error {
 public:
  using Error::Error;
};

// Kernels address a tile and the tables with int.
inline constexpr int most_addressed = std::numeric_limits<int>::max() / 2;

inline int fit_int(long long count, std::string_view what) {
  if (count <= most_addressed) return static_cast<int>(count);
  throw TooLarge(fmt::format("the network is too large: it needs {} {}, and the limit is {}", count,
                             what, most_addressed));
}

}  // namespace kinglet::detail
