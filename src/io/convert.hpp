#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <string>

namespace kinglet::detail {

// Whether T can hold a value from a file. An integer type must hold it exactly; a floating-point
// type may round it, but not to infinity.
template <class T>
bool fits(double value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::floating_point<T>) {
    return std::abs(value) <= Limits::max() || !std::isfinite(value);
  } else {
    // A power of two, which a double holds exactly. The largest 64-bit integers would round.
    constexpr double past_highest = 2 * static_cast<double>(T{1} << (Limits::digits - 1));
    return value >= static_cast<double>(Limits::lowest()) && value < past_highest &&
           static_cast<double>(static_cast<T>(value)) == value;
  }
}

// The name of T in messages.
template <class T>
std::string type_name() {
  if constexpr (std::floating_point<T>) {
    return std::same_as<T, float> ? "float" : "double";
  } else {
    return (std::signed_integral<T> ? "int" : "uint") + std::to_string(8 * sizeof(T)) + "_t";
  }
}

}  // namespace kinglet::detail
