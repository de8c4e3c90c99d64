// The child of a process that has used threads works alone, and gets the same bits.

#include <sys/wait.h>
#include <unistd.h>

#include <concepts>

#include "src/runtime/cpu/worker_threads.hpp"
#include "tests/guest/threaded.hpp"

namespace kinglet::test {
namespace {

bool holds_in_child(const std::predicate auto& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    std::exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

void run() {
  expect(holds_in_child(detail::may_use_worker_threads), "an early child may use threads");
  Threaded work(2);
  for (int round = 0; round < 50; ++round) {
    work.step();
    const std::vector<float> expected = work.predict();
    expect(holds_in_child([&] {
             return !detail::may_use_worker_threads() && work.predict() == expected &&
                    work.step() > 0;
           }),
           "a child predicts and trains on one thread");
  }
  expect(detail::may_use_worker_threads(), "the parent keeps its threads");
}

}  // namespace
}  // namespace kinglet::test

int main() { kinglet::test::run(); }
