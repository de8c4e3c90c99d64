#pragma once

#include <span>
#include <string>

#include "src/executor.hpp"
#include "src/training/model_state.hpp"

// The slow path after a refused update. Each answer ends the sentence "step 7 was not made,
// because".
namespace kinglet::detail {

template <class T>
std::string diagnose_step(ModelState<T>& model, Executor<T>& executor, const Batch<T>& batch,
                          const Step& step);

// For a gradient whose squared norm is not finite.
template <class T>
std::string diagnose_gradient(const Plan& plan, std::span<const T> gradient);

}  // namespace kinglet::detail
