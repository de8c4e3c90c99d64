#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace kinglet::detail {

// A hash, by which ranks compare what they hold and checkpoints know objectives. It never changes.
struct Fingerprint {
  std::uint64_t value = 0;

  template <class... Numbers>
  Fingerprint& add(Numbers... numbers) {
    ((value = std::rotl((value ^ bits_of(numbers)) * 0x9e3779b97f4a7c15, 29) + 1), ...);
    return *this;
  }
  Fingerprint& add_bytes(std::span<const std::byte> bytes) {
    std::uint64_t word = 0;
    for (; bytes.size() >= sizeof(word); bytes = bytes.subspan(sizeof(word))) {
      std::memcpy(&word, bytes.data(), sizeof(word));
      add(word);
    }
    for (const std::byte byte : bytes) add(byte);
    return *this;
  }

 private:
  template <class Number>
  static std::uint64_t bits_of(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      return std::bit_cast<std::uint64_t>(double{number});
    } else {
      return static_cast<std::uint64_t>(number);
    }
  }
};

}  // namespace kinglet::detail
