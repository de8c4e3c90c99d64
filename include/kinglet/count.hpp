#pragma once

#include <concepts>
#include <cstdint>
#include <kinglet/detail/abi_check.hpp>
#include <limits>

namespace kinglet {
namespace detail {

template <class Type>
concept Integer = std::integral<Type> && !std::same_as<Type, bool> && sizeof(Type) <= 8;

[[noreturn]] void refuse_seed(std::int64_t negative);

}  // namespace detail

/// A field of an option struct that takes any integer type. The call that gets a negative throws.
class Count {
 public:
  template <detail::Integer Value>
  constexpr Count(Value value) : value_(static_cast<std::int64_t>(value)) {
    if (std::unsigned_integral<Value> && value_ < 0) {
      value_ = std::numeric_limits<std::int64_t>::max();
    }
  }

  constexpr Count& operator+=(Count other) { return *this = value_ + other.value_; }
  constexpr Count& operator-=(Count other) { return *this = value_ - other.value_; }
  constexpr Count& operator*=(Count other) { return *this = value_ * other.value_; }
  constexpr Count& operator/=(Count other) { return *this = value_ / other.value_; }

  constexpr operator std::int64_t() const { return value_; }

 private:
  std::int64_t value_;
};

/// The key to a model's random numbers: its initial weights and its shuffles.
class Seed {
 public:
  constexpr Seed() = default;

  /// Throws `Error` if `value` is negative.
  template <detail::Integer Value>
  constexpr explicit Seed(Value value) : value_(static_cast<std::uint64_t>(value)) {
    if constexpr (std::signed_integral<Value>) {
      if (value < 0) detail::refuse_seed(value);
    }
  }

  [[nodiscard]] constexpr std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace kinglet
