#pragma once

#include <memory>
#include <optional>

#include "src/runtime/executor.hpp"

namespace kinglet::detail {

// Opens the device, and throws if it cannot run this plan. Programs are compiled at first use.
template <class T>
std::unique_ptr<Executor<T>> make_gpu_executor(const Plan& plan,
                                               const std::optional<LossPlan>& loss, Device device);

}  // namespace kinglet::detail
