#pragma once

#include <cstdint>
#include <kinglet/detail/graph/list.hpp>
#include <limits>

namespace kinglet::detail {

// Gives out places in a block of memory that is only planned, and takes them back for reuse.
class Arena {
 public:
  // At `preferred` if there is room, and else in the smallest gap that has.
  constexpr std::int64_t take(std::int64_t size, std::int64_t preferred = -1) {
    int best = free_.size() - 1;
    for (int index = 0; index < free_.size(); ++index) {
      const Gap gap = free_[index];
      if (gap.first <= preferred && preferred + size <= gap.end) {
        return cut_out(index, preferred, size);
      }
      if (gap.size() >= size && gap.size() < free_[best].size()) best = index;
    }
    return cut_out(best, free_[best].first, size);
  }

  constexpr void give_back(std::int64_t first, std::int64_t size) {
    int index = 0;
    while (free_[index].first < first) ++index;
    free_.insert(index, {first, first + size});
    merge_with_next(index);
    if (index > 0) merge_with_next(index - 1);
  }

  // The end of the furthest place that was ever taken.
  [[nodiscard]] constexpr std::int64_t size() const { return size_; }

 private:
  struct Gap {
    std::int64_t first = 0;
    std::int64_t end = 0;
    [[nodiscard]] constexpr std::int64_t size() const { return end - first; }
  };

  constexpr std::int64_t cut_out(int index, std::int64_t first, std::int64_t size) {
    const Gap gap = free_[index];
    free_.erase(index);
    if (first + size < gap.end) free_.insert(index, {first + size, gap.end});
    if (gap.first < first) free_.insert(index, {gap.first, first});
    if (first + size > size_) size_ = first + size;
    return first;
  }

  constexpr void merge_with_next(int index) {
    if (free_[index].end != free_[index + 1].first) return;
    free_[index].end = free_[index + 1].end;
    free_.erase(index + 1);
  }

  List<Gap> free_ = {{0, std::numeric_limits<std::int64_t>::max()}};  // in order
  std::int64_t size_ = 0;
};

}  // namespace kinglet::detail
