#pragma once

#include <kinglet/detail/network_description.hpp>
#include <vector>

#include "tests/support/comparison.hpp"

namespace kinglet::test {

// A network with random values that are exact in float, and the reference's outputs for them. The
// stored values may be given.
struct Expected {
  Expected(const detail::NetworkDescription& network, std::size_t samples, Values given = {});

  // `actual` holds the outputs of the first samples.
  template <class T>
  [[nodiscard]] ::testing::AssertionResult matches(const std::vector<T>& actual) const {
    return all_near(to_values(actual), to_values(outputs, actual.size()),
                    tolerance * static_cast<double>(std::numeric_limits<T>::epsilon()));
  }

  detail::Plan plan;
  Values stored;
  Values inputs;
  Values outputs;
  double tolerance = 0;  // in units of the precision's epsilon
};

// With no spare capacity, so that a sanitizer sees any access past the end.
template <class T>
std::vector<T> converted(const Values& values, std::size_t count = static_cast<std::size_t>(-1)) {
  std::vector<T> result(std::min(count, values.size()));
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = static_cast<T>(values[i]);
  return result;
}

}  // namespace kinglet::test
