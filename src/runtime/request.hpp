#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "src/graph/passes.hpp"
#include "src/runtime/executor.hpp"

namespace kinglet::detail {

// What each call of an Executor asks of its pass over the batch.
template <class T>
struct Request {
  Passes passes;
  T* rows = nullptr;  // for Schedule::result
  bool accumulates = false;
  std::span<const ParameterRange> ranges = {};

  static Request forward(T* outputs) { return {{}, outputs}; }
  static Request evaluate() { return {{.loss = true}}; }
  static Request gradient(const BatchContext& context) {
    Passes passes = training_passes;
    passes.batch_statistics = !context.uses_running_statistics;
    passes.skips_frozen =
        context.skips_frozen && std::ranges::any_of(context.ranges, &ParameterRange::frozen);
    return {.passes = passes, .ranges = context.ranges};
  }
  static Request step(const OptimizerState<T>& state) {
    return gradient({.ranges = state.ranges, .skips_frozen = true});
  }
  static Request backward(BackwardOutputs<T> outputs) {
    return {{.parameter_gradient = outputs.parameter_gradient != nullptr,
             .input_gradient = outputs.input_gradient != nullptr},
            outputs.input_gradient,
            outputs.accumulate};
  }
};

template <class T>
void deliver(std::span<const T> values, T* to, bool accumulate) {
  if (accumulate) {
    for (const T value : values) *to++ += value;
  } else {
    std::copy(values.begin(), values.end(), to);
  }
}

// For a pass that may throw halfway: `pass(outputs)` adds to zeros, and those go to the caller's
// input gradient only once it has returned.
template <class T, class Pass>
void accumulate_whole(BackwardOutputs<T> outputs, std::size_t input_values, const Pass& pass) {
  T* const callers = outputs.input_gradient;
  std::vector<T> staged(outputs.accumulate && callers != nullptr ? input_values : 0);
  if (!staged.empty()) outputs.input_gradient = staged.data();
  pass(outputs);
  deliver<T>(staged, callers, true);
}

}  // namespace kinglet::detail
