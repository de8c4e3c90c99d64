#include "tests/guest/threaded.hpp"

// Whether the loss fell.
extern "C" bool train(int threads) {
  kinglet::test::Threaded work(threads);
  const float first = work.step();
  for (int step = 0; step < 10; ++step) work.step();
  return work.step() < first;
}
