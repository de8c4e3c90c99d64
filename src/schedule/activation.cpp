#include "src/schedule/activation.hpp"

#include <kinglet/activations.hpp>
#include <kinglet/detail/trace.hpp>

#include "src/schedule/scheduler.hpp"
#include "src/trace/differentiate.hpp"

namespace kinglet::detail {
namespace {

// Activations are known by what they compute, so a user's own copy of one is as fast.
template <Activation Known>
bool computes(const Expression& function) {
  static const Expression known = trace_activation(Known{});
  return function == known;
}

// A gate that finds the derivative from the output, or else the one that reads it from memory.
FinishId gate_for(const Expression& function) {
  if (computes<Tanh>(function)) return FinishId::TanhGate;
  if (computes<Sigmoid>(function)) return FinishId::SigmoidGate;
  return FinishId::StoredGate;
}

void lower_copy(Scheduler& scheduler) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(input.size);
  const Item grid = elementwise_grid(input.size);
  scheduler.launch(kernels::Copy{output.output(), input.first, input.size}, grid);
  scheduler.on_backward([=, &scheduler] {
    scheduler.launch(kernels::Copy{input.gated_output(), output.first, input.size}, grid,
                     input.gate);
  });
}

}  // namespace

bool is_relu(const Expression& function) { return computes<Relu>(function); }

void lower(Scheduler& scheduler, const ActivationOperation& operation) {
  // Activations work in place, and a value has room for one gate.
  if (scheduler.current().gate != FinishId::Plain) lower_copy(scheduler);
  Value& value = scheduler.current();

  if (is_relu(operation.function)) {
    value.gate = FinishId::RectifyGate;
    value.gate_extra = scheduler.take_masks(value.size);
    scheduler.finish_current(FinishId::Rectify, value.gate_extra);
    return;
  }
  FunctionCall call{operation.function, {value.first}, {value.first}, value.size};
  if (scheduler.training()) {
    value.gate = gate_for(operation.function);
    value.gate_extra = value.first;
  }
  if (value.gate == FinishId::StoredGate) {
    value.gate_extra = scheduler.take_features(value.size);
    call.function = with_derivatives(operation.function, 1);
    call.outputs.push_back(value.gate_extra);
  }
  scheduler.launch(std::move(call));
}

}  // namespace kinglet::detail
