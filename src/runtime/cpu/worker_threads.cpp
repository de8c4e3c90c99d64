#include "src/runtime/cpu/worker_threads.hpp"

#include <dlfcn.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace kinglet::detail {
namespace {

// Not a static in a function, whose guard the child of a `fork` could find held for ever.
enum class Workers { untried, off, on };
std::atomic<Workers> workers = Workers::untried;

// oneTBB does not survive a worker that fails to start: most are started by other workers, where
// the exception ends the process. So as many threads are tried beforehand, all alive at once.
bool threads_can_start() {
  const std::size_t concurrency =
      std::min(static_cast<std::size_t>(tbb::info::default_concurrency()),
               tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  std::vector<std::thread> threads;
  threads.reserve(concurrency);
  std::mutex gate;
  try {
    const std::lock_guard closed(gate);
    while (threads.size() + 1 < concurrency) {
      threads.emplace_back([&] { const std::lock_guard passed(gate); });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the count tells
  }
  for (std::thread& thread : threads) thread.join();
  return threads.size() + 1 >= concurrency;
}

// The workers outlive every loop, in oneTBB's code and for a moment in ours, so `dlclose` must
// unmap neither. tbb::finalize would end them, but it cannot while the host uses oneTBB too.
void keep_library_loaded() {
  Dl_info library{};
  if (dladdr(&workers, &library) == 0) return;
  if (dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) {
    dlerror();  // it is part of the program itself; the host must not find our error
  }
}

}  // namespace

bool may_use_worker_threads() {
  Workers state = workers.load();
  // Loops on other threads do without workers until this one has decided.
  if (state != Workers::untried || !workers.compare_exchange_strong(state, Workers::off)) {
    return state == Workers::on;
  }
  if (!threads_can_start()) return false;
  keep_library_loaded();
  // A child has none of the workers, but any lock that one of them held.
  if (pthread_atfork(nullptr, nullptr, [] { workers = Workers::off; }) != 0) return false;
  workers = Workers::on;
  return true;
}

}  // namespace kinglet::detail
