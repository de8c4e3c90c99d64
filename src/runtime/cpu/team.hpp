#pragma once

#include <atomic>
#include <vector>

#include "src/base/aligned_buffer.hpp"

namespace kinglet::detail {

// Threads that share numbered tasks. Each member starts on a range of its own, so that a task tends
// to find the same cache step after step, and then steals from the others. So fast cores do more
// than slow ones, and members that never get a thread do nothing.
class Team {
 public:
  explicit Team(int size) : size_(size) {}

  [[nodiscard]] int size() const { return size_; }

  // Calls task(index, member) for each index below `count`. Members are counted from 0, are fewer
  // than `count`, and run one task at a time. If tasks throw, this throws what the lowest one did.
  template <class Task>
  void share(int count, const Task& task) {
    share(count, &task, [](const void* context, int index, int member) {
      (*static_cast<const Task*>(context))(index, member);
    });
  }

 private:
  struct alignas(buffer_alignment) Range {
    std::atomic<int> next;
    int end = 0;
  };

  void share(int count, const void* context, void (*task)(const void*, int, int));

  int size_;
  std::vector<Range> ranges_;
};

}  // namespace kinglet::detail
