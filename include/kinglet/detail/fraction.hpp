#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace kinglet::detail {

// A real number as a template argument, which not every compiler lets a double be.
struct Fraction {
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr Fraction(Number number)
      : bits(std::bit_cast<std::uint64_t>(static_cast<double>(number))) {}

  [[nodiscard]] constexpr double value() const { return std::bit_cast<double>(bits); }

  std::uint64_t bits;
};

// On the bits, so that it holds under -ffast-math.
constexpr bool is_finite_number(double value) {
  return (std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff) != 0x7ff;
}

}  // namespace kinglet::detail
