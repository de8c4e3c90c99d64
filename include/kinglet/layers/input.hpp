#pragma once

#include <kinglet/detail/shape.hpp>

namespace kinglet {

/// The shape of one sample, channels first. It opens every Chain.
template <int... Dimensions>
struct Input {
  static constexpr detail::Shape shape{Dimensions...};
};

}  // namespace kinglet
