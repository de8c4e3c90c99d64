#pragma once

#include <memory>
#include <optional>

#include "src/cpu/instruction_set.hpp"
#include "src/executor.hpp"

namespace kinglet::detail {

// `threads` is at least 1.
template <class T>
std::unique_ptr<Executor<T>> make_cpu_executor(const Plan& plan,
                                               const std::optional<LossPlan>& loss, int threads,
                                               InstructionSet set);

}  // namespace kinglet::detail
