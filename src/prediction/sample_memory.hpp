#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <kinglet/detail/sample/steps.hpp>

#include "src/base/fail.hpp"

namespace kinglet::detail {

// Steps write to the two sides in turn. Each open Residual keeps its input among the skips.
enum class Region { weights, first_side, second_side, scratch, skips, callers };

struct Spot {
  Region region;
  std::int64_t offset = 0;
};

// Lays out a SampleProgram's memory while its steps are made. Offsets are known only at the end.
class SampleMemory {
 public:
  SampleMemory(std::size_t stored_count, int input_size, int lanes)
      : lanes_(lanes), size_(input_size) {
    take_weights(single::round_up(static_cast<std::int64_t>(stored_count), line));
  }

  // Where the sample's values are, and how many.
  [[nodiscard]] Spot current() const { return {current_}; }
  [[nodiscard]] int size() const { return size_; }

  Spot advance(int size) {
    current_ = current_ == Region::first_side ? Region::second_side : Region::first_side;
    size_ = size;
    need(current_, size);
    return {current_};
  }

  void need_scratch(std::int64_t size) { need(Region::scratch, size); }

  Spot push_skip() {
    skips_ += single::round_up(size_, lanes_);
    need(Region::skips, skips_);
    return {Region::skips, skips_ - single::round_up(size_, lanes_)};
  }
  Spot pop_skip() {
    skips_ -= single::round_up(size_, lanes_);
    return {Region::skips, skips_};
  }

  // The weights come first, so this offset is final.
  std::ptrdiff_t take_weights(std::int64_t size) {
    sizes_[0] += size;
    return static_cast<std::ptrdiff_t>(sizes_[0] - size);
  }

  [[nodiscard]] std::ptrdiff_t offset_of(Spot spot) const {
    return spot.region == Region::callers ? -1 : start_of(spot.region) + spot.offset;
  }
  [[nodiscard]] std::size_t total() const {
    return static_cast<std::size_t>(start_of(Region::callers) + single::vectors_overread * lanes_);
  }

 private:
  static constexpr int line = 16;  // values that fill at least a cache line
  // Kernels count in int, and go some vectors past a buffer's end.
  static constexpr std::int64_t largest_buffer = largest_size / 2;

  void need(Region region, std::int64_t size) {
    if (size > largest_buffer) {
      fail("Predictor: one sample needs a buffer of {} values or more, and the limit is {}", size,
           largest_buffer);
    }
    std::int64_t& room = sizes_.at(static_cast<std::size_t>(region));
    room = std::max(room, single::buffer_size(size, lanes_));
  }

  [[nodiscard]] std::int64_t start_of(Region region) const {
    std::int64_t start = 0;
    for (std::size_t i = 0; i < static_cast<std::size_t>(region); ++i) {
      start += single::round_up(sizes_.at(i), line);
    }
    return start;
  }

  int lanes_;
  int size_;
  Region current_ = Region::callers;
  std::int64_t skips_ = 0;
  std::array<std::int64_t, 5> sizes_{};
};

}  // namespace kinglet::detail
