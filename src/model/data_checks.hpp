#pragma once

#include <cstddef>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/trainer.hpp>
#include <span>
#include <string_view>

#include "src/graph/plan.hpp"
#include "src/model/layout_check.hpp"
#include "src/runtime/executor.hpp"

// Each of these throws in the name of `call`, and allocates nothing unless it does.
namespace kinglet::detail {

// That the argument holds one value for each parameter.
void check_parameter_count(Argument argument, std::size_t size, const DataLayout& layout,
                           const Plan& plan);

// All samples of x, of which there is at least one.
template <class T>
Batch<T> checked_inputs(std::string_view call, const Plan& plan, const Values<T>& x);

// The same with their weights and their targets, or their labels. Each label names an output, or
// is the one that the loss ignores.
template <class T>
Batch<T> checked_batch(std::string_view call, const Plan& plan, const LossPlan& loss,
                       Samples<T> samples, bool may_be_empty);

}  // namespace kinglet::detail
