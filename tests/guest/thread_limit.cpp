// Under `ulimit -u 1` no thread can start, and everything runs on the caller's.

#include <sys/resource.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include "tests/guest/threaded.hpp"

namespace kinglet::test {
namespace {

// The limit does not bind root, and on macOS it does not count threads.
bool forbid_threads() {
  constexpr uid_t nobody = 65534;
  const rlimit one{1, 1};
  if ((geteuid() == 0 && setuid(nobody) != 0) || setrlimit(RLIMIT_NPROC, &one) != 0) return false;
  try {
    std::thread([] {}).join();
    return false;
  } catch (const std::system_error&) {
    return true;
  }
}

int run() {
  if (!forbid_threads()) return skipped;
  for (const int threads : {0, 2, 8}) {
    Threaded work(threads);
    const std::vector<float> before = work.predict();
    const float loss = work.step();
    expect(work.step() < loss && work.predict() != before, "it trains and predicts");
  }
  return 0;
}

}  // namespace
}  // namespace kinglet::test

int main() { return kinglet::test::run(); }
