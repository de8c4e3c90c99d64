#pragma once

#include <cstdint>

namespace kinglet::detail {

enum class RandomUse : std::uint64_t {
  initial_weights = 1,
  shuffle = 2,
  dropout = 3,
  split = 4,
  noise = 5
};

// Counter-based random numbers: each is a pure function of the key and its index, so it does not
// depend on the standard library, on threads or on what was drawn before. This is SplitMix64.
class RandomStream {
 public:
  constexpr RandomStream(std::uint64_t seed, RandomUse use, std::uint64_t round = 0)
      : key_(draw(draw(draw(0, seed), static_cast<std::uint64_t>(use)), round)) {}

  [[nodiscard]] constexpr std::uint64_t bits(std::uint64_t index) const {
    return draw(key_, index);
  }

  // In [0, 1).
  [[nodiscard]] constexpr double fraction(std::uint64_t index) const {
    return static_cast<double>(bits(index) >> 11) * 0x1p-53;
  }

  // In [0, bound), with a bias of at most bound / 2^64.
  [[nodiscard]] constexpr std::uint64_t below(std::uint64_t bound, std::uint64_t index) const {
    return bits(index) % bound;
  }

 private:
  static constexpr std::uint64_t draw(std::uint64_t key, std::uint64_t index) {
    std::uint64_t mixed = key + (index + 1) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  std::uint64_t key_;
};

}  // namespace kinglet::detail
