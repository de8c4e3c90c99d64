#include "src/runtime/cpu/team.hpp"

#include <algorithm>
#include <exception>
#include <mutex>

#include "src/base/flush_subnormals.hpp"
#include "src/runtime/cpu/parallel.hpp"

namespace kinglet::detail {

void Team::share(int count, const void* context, void (*task)(const void*, int, int)) {
  const int members = std::min(size_, count);
  if (members <= 1) {
    const FlushSubnormals flush;
    for (int index = 0; index < count; ++index) task(context, index, 0);
    return;
  }
  if (std::ssize(ranges_) < members) {
    ranges_ = std::vector<Range>(static_cast<std::size_t>(members));
  }
  Range* const ranges = ranges_.data();
  for (int member = 0; member < members; ++member) {
    ranges[member].next.store(static_cast<int>(1LL * count * member / members),
                              std::memory_order_relaxed);
    ranges[member].end = static_cast<int>(1LL * count * (member + 1) / members);
  }

  // Exceptions do not pass through oneTBB, which loses their type if it was built for another
  // standard library.
  std::mutex mutex;
  std::exception_ptr failure;
  int failed_index = count;
  const auto run_and_catch = [&](int index, int member) {
    try {
      task(context, index, member);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index > failed_index) return;
      failed_index = index;
      failure = std::current_exception();
    }
  };
  parallel_for(members, [&](int member) {
    for (int turn = 0; turn < members; ++turn) {
      Range& range = ranges[(member + turn) % members];
      // Looking first leaves the cache line of a finished range shared.
      while (range.next.load(std::memory_order_relaxed) < range.end) {
        const int index = range.next.fetch_add(1, std::memory_order_relaxed);
        if (index < range.end) run_and_catch(index, member);
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kinglet::detail
