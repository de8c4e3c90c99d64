#pragma once

#include <span>

#include "src/executor.hpp"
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

}  // namespace kinglet::detail
