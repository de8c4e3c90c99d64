#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <kinglet/detail/elements.hpp>
#include <limits>
#include <string>
#include <utility>

namespace kinglet::detail {

// Whether T can hold a value from a file. An integer type must hold it exactly; a floating-point
// type may round it, but not to infinity.
template <class T, class Value>
bool fits(Value value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::integral<Value> && std::integral<T>) {
    return std::in_range<T>(value);
  } else if constexpr (std::integral<Value>) {
    return true;
  } else if constexpr (std::floating_point<T>) {
    return std::abs(value) <= Limits::max() || !std::isfinite(value);
  } else {
    // A power of two, which a double holds exactly. The largest 64-bit integers would round.
    constexpr Value past_highest = 2 * static_cast<Value>(T{1} << (Limits::digits - 1));
    return value >= static_cast<Value>(Limits::lowest()) && value < past_highest &&
           static_cast<Value>(static_cast<T>(value)) == value;
  }
}

// The name of a type in messages.
inline std::string type_name(NumberType type) {
  if (type.kind == 'f') return type.size == sizeof(float) ? "float" : "double";
  return (type.kind == 'i' ? "int" : "uint") + std::to_string(8 * type.size) + "_t";
}

// Returns `action(T{})`, for the FileElement T of that type.
template <class Action>
auto with_type(NumberType type, const Action& action) {
  if (type.kind == 'f') return type.size == sizeof(float) ? action(float{}) : action(double{});
  const bool is_signed = type.kind == 'i';
  if (type.size == 1) return is_signed ? action(std::int8_t{}) : action(std::uint8_t{});
  if (type.size == 2) return is_signed ? action(std::int16_t{}) : action(std::uint16_t{});
  if (type.size == 4) return is_signed ? action(std::int32_t{}) : action(std::uint32_t{});
  return is_signed ? action(std::int64_t{}) : action(std::uint64_t{});
}

// How many elements to make room for, to hold `needed` of a total that is only `expected`. Room
// stays in proportion to what has arrived. Dividing from the top makes the last growth, which
// copies the most, start from a small part.
inline std::size_t capacity_for(std::size_t needed, std::size_t expected) {
  constexpr std::size_t growth = 8;
  while (expected / growth >= needed && expected != 0) expected /= growth;
  return expected;
}

}  // namespace kinglet::detail
