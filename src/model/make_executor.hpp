#pragma once

#include <cstddef>
#include <kinglet/execution_options.hpp>
#include <string_view>

#include "src/runtime/executor.hpp"

namespace kinglet::detail {

// Both throw in the name of `call`.
std::size_t checked_count(std::string_view call, std::string_view name, Count count);
ExecutorOptions checked_options(std::string_view call, ExecutionOptions options);

// The one place that chooses between the CPU and a GPU.
template <class T>
std::unique_ptr<Executor<T>> make_executor(const Plan& plan, const std::optional<LossPlan>& loss,
                                           ExecutorOptions options);

}  // namespace kinglet::detail
