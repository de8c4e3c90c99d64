#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <kinglet/kinglet.hpp>
#include <limits>
#include <span>
#include <vector>

#include "tests/support/errors.hpp"

#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT(::kinglet::test::error_from([&] { statement; }), ::testing::HasSubstr(text))

namespace kinglet::test {

// 4 inputs, 2 outputs and 58 parameters.
using Small = Chain<Input<4>, Dense<8, Tanh>, Dense<2>>;
using SmallTrainer = Trainer<Small, MeanSquaredError>;

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

// Irregular values in [-1, 1).
template <class T = float>
std::vector<T> noise(std::size_t count, unsigned seed = 1) {
  std::vector<T> values(count);
  for (T& value : values) {
    seed = seed * 1664525U + 1013904223U;
    value = static_cast<T>(seed >> 16) / 32768 - 1;
  }
  return values;
}

template <class Net, class T>
std::vector<T> parameters_of(const Model<Net, T>& model) {
  return {model.parameters().begin(), model.parameters().end()};
}

// The largest difference as a share of the largest expected magnitude; infinite on NaN.
double relative_error(std::span<const float> actual, std::span<const float> expected);

// For the same sums of a few hundred floats, taken in another order.
inline constexpr double reordering = 32 * std::numeric_limits<float>::epsilon();

}  // namespace kinglet::test
