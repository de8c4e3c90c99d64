#pragma once

#include "src/runtime/executor.hpp"

namespace kinglet::detail {

// The one place that chooses between the CPU and a GPU.
template <class T>
std::unique_ptr<Executor<T>> make_executor(const Plan& plan, const std::optional<LossPlan>& loss,
                                           ExecutorOptions options);

}  // namespace kinglet::detail
