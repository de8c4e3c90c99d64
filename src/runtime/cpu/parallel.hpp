#pragma once

namespace kinglet::detail {

// `threads`, or what the machine has if that is 0.
int resolve_threads(int threads);

// The one function that runs parallel loops. Each task runs with subnormals flushed to zero, and
// must not throw: Team is for tasks that may.
void run_tasks(int count, void (*task)(const void* context, int index), const void* context);

// Calls task(0) ... task(count - 1), in any order and perhaps at once.
template <class Task>
void parallel_for(int count, const Task& task) {
  run_tasks(
      count, [](const void* context, int index) { (*static_cast<const Task*>(context))(index); },
      &task);
}

}  // namespace kinglet::detail
