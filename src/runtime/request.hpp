#pragma once

#include <span>
#include <vector>

#include "src/runtime/executor.hpp"
#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

// What each call of an Executor asks of its pass over the batch.
template <class T>
struct Request {
  Passes passes;
  T* rows = nullptr;  // for a result of each sample
  bool accumulates = false;

  static Request forward(T* outputs) { return {{}, outputs}; }
  static Request evaluate() { return {{.loss = true}}; }
  static Request gradient() { return {{Purpose::training, true, true}}; }
  static Request backward(BackwardOutputs<T> outputs) {
    return {{.purpose = Purpose::training,
             .parameter_gradient = outputs.parameter_gradient != nullptr,
             .input_gradient = outputs.input_gradient != nullptr},
            outputs.input_gradient,
            outputs.accumulate};
  }

  // What goes into `rows`.
  [[nodiscard]] Features result(const Schedule& schedule) const {
    return passes.input_gradient ? schedule.input_gradient : schedule.outputs;
  }
};

template <class T>
void deliver(std::span<const T> values, T* to, bool accumulate) {
  for (const T value : values) {
    *to = accumulate ? *to + value : value;
    ++to;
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
