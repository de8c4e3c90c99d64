#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "src/base/aligned_buffer.hpp"

namespace kinglet::detail {

// The gradient of one slice of a batch. Tiles add to it in the model's precision; every so often
// that sum moves into one in double, so that a million samples lose no more than a thousand do.
template <class T>
class GradientBuffer {
 public:
  // Makes room for a slice of `tiles` tiles.
  void prepare(std::size_t parameter_count, std::size_t tiles) {
    values_.resize(parameter_count);
    if (tiles > tiles_per_round) totals_.resize(parameter_count);
  }

  [[nodiscard]] T* data() { return values_.data(); }

  // Whether a tile adds to what is there. The others overwrite it, which saves a pass to clear it.
  [[nodiscard]] static bool accumulates(std::size_t tile) { return tile % tiles_per_round != 0; }

  void finish_tile(std::size_t tile, std::size_t tiles) {
    const bool is_last = tile + 1 == tiles;
    if (tiles <= tiles_per_round || (accumulates(tile + 1) && !is_last)) return;
    if (tile < tiles_per_round) std::ranges::fill(totals_, 0.0);
    for (std::size_t i = 0; i < totals_.size(); ++i) totals_[i] += static_cast<double>(values_[i]);
    if (!is_last) return;
    std::ranges::transform(totals_, values_.begin(), [](double x) { return static_cast<T>(x); });
  }

 private:
  static constexpr std::size_t tiles_per_round = 32;

  AlignedBuffer<T> values_;
  std::vector<double> totals_;
};

}  // namespace kinglet::detail
