#pragma once

#include <memory>
#include <optional>

#include "src/runtime/cpu/instruction_set.hpp"
#include "src/runtime/executor.hpp"

namespace kinglet::detail {

struct CpuOptions {
  int threads = 1;  // at least 1
  InstructionSet set{};
  bool always_splits = false;  // even work that is too small to gain from threads, for tests
  bool keeps_set = false;      // even for a small batch, likewise
  bool direct_convolution = false;
  int strips = 0;  // for tests: as near this many for each sample as it allows, or 0 for the best
};

template <class T>
std::unique_ptr<Executor<T>> make_cpu_executor(const Plan& plan,
                                               const std::optional<LossPlan>& loss,
                                               CpuOptions options);

}  // namespace kinglet::detail
