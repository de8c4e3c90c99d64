#include "src/cpu/parallel.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "src/cpu/flush_subnormals.hpp"

namespace kinglet::detail {

int resolve_threads(int threads) {
  return threads > 0 ? threads : tbb::info::default_concurrency();
}

void run_tasks(int count, void (*task)(const void* context, int index), const void* context) {
  const auto run = [&](int index) {
    const FlushSubnormals flush;
    task(context, index);
  };
  if (count == 1) {
    run(0);
    return;
  }
  // Isolation keeps the caller's other tasks off this stack while it waits. A context of our own
  // keeps an exception in one of those tasks from cancelling this loop halfway.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context group(tbb::task_group_context::isolated);
    tbb::parallel_for(0, count, run, tbb::simple_partitioner(), group);
  });
}

}  // namespace kinglet::detail
