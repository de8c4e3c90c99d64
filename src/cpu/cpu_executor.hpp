#pragma once

#include <memory>
#include <optional>

#include "src/cpu/instruction_set.hpp"
#include "src/executor.hpp"

namespace kinglet::detail {

struct CpuOptions {
  int threads = 1;  // at least 1
  InstructionSet set{};
  bool always_splits = false;  // even work that is too small to gain from threads, for tests
};

template <class T>
std::unique_ptr<Executor<T>> make_cpu_executor(const Plan& plan,
                                               const std::optional<LossPlan>& loss,
                                               CpuOptions options);

}  // namespace kinglet::detail
