#pragma once

#include <cstddef>
#include <kinglet/count.hpp>
#include <kinglet/execution_options.hpp>
#include <string_view>
#include <type_traits>

#include "src/runtime/executor.hpp"

// Turns what callers set into what executors take, or throws in the name of `call`.
namespace kinglet::detail {

template <class T>
inline constexpr std::string_view precision_name = std::is_same_v<T, float> ? "float" : "double";

std::size_t checked_count(std::string_view call, std::string_view name, Count count);

ExecutorOptions checked_options(std::string_view call, ExecutionOptions options);

template <class T>
void check_loss(std::string_view call, const Plan& plan, const LossPlan& loss);

}  // namespace kinglet::detail
