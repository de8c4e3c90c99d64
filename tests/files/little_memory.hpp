#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>

namespace kinglet::test {

// Checks that `work` raises the process's peak of resident memory by under 100 MiB. An earlier peak
// can hide that, but ctest gives each test a process of its own.
template <class Work>
void expect_little_memory(const Work& work) {
  const auto peak_mebibytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    return usage.ru_maxrss >> 20;
#else
    return usage.ru_maxrss >> 10;
#endif
  };
  const auto before = peak_mebibytes();
  work();
  EXPECT_LT(peak_mebibytes() - before, 100);
}

}  // namespace kinglet::test
