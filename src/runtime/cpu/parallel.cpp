#include "src/runtime/cpu/parallel.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <system_error>
#include <thread>
#include <vector>

#include "src/base/flush_subnormals.hpp"
#include "src/runtime/cpu/worker_threads.hpp"

#if defined(__SANITIZE_THREAD__)
#define KINGLET_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define KINGLET_THREAD_SANITIZER
#endif
#endif

namespace kinglet::detail {
namespace {

#if defined(KINGLET_THREAD_SANITIZER)

// ThreadSanitizer cannot see how a oneTBB that was built without it orders its tasks, and would
// report races that are none. With a thread for each task, it sees those that are.
void spread(int count, const auto& task) {
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) {
    try {
      threads.emplace_back(task, index);
    } catch (const std::system_error&) {
      task(index);
    }
  }
  for (std::thread& thread : threads) thread.join();
}

#else

// Isolation keeps the caller's other tasks off this stack while it waits. A context of our own
// keeps an exception in one of those tasks from cancelling this loop halfway.
void spread(int count, const auto& task) {
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context group(tbb::task_group_context::isolated);
    tbb::parallel_for(0, count, task, tbb::simple_partitioner(), group);
  });
}

#endif

}  // namespace

int resolve_threads(int threads) {
  return threads > 0 ? threads : tbb::info::default_concurrency();
}

void run_tasks(int count, void (*task)(const void* context, int index), const void* context) {
  const auto run = [&](int index) {
    const FlushSubnormals flush;
    task(context, index);
  };
  if (count > 1 && may_use_worker_threads()) return spread(count, run);
  for (int index = 0; index < count; ++index) run(index);
}

}  // namespace kinglet::detail
