#include "src/schedule/activation.hpp"

#include <array>
#include <kinglet/activations.hpp>

#include "src/expression/differentiate.hpp"
#include "src/expression/known_activations.hpp"
#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {
namespace {

// A gate that finds the derivative from the output, or else the one that reads it from memory.
EpilogueId gate_for(const Expression& function) {
  if (computes<Tanh>(function)) return EpilogueId::TanhGate;
  if (computes<Sigmoid>(function)) return EpilogueId::SigmoidGate;
  return EpilogueId::StoredGate;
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

void lower_relu6(Scheduler& scheduler) {
  Value& value = scheduler.current();
  value.gate = EpilogueId::RectifyGate;
  value.gate_extra = scheduler.take_masks(value.size);
  scheduler.launch(kernels::CappedRectify{value.first, value.size, value.gate_extra,
                                          scheduler.add_constants(std::array{6.0})},
                   elementwise_grid(value.size));
}

// Its gate is a kernel of its own, since each Epilogue is another copy of every kernel.
void lower_leaky_relu(Scheduler& scheduler, double slope) {
  const Value value = scheduler.current();
  const int bits = scheduler.take_masks(value.size);
  const int slopes = scheduler.add_constants(std::array{slope, 1.0});
  const Item grid = elementwise_grid(value.size);
  scheduler.launch(kernels::LeakyRectify{value.first, value.size, bits, slopes}, grid);
  scheduler.on_backward([=, &scheduler] {
    scheduler.launch(kernels::ScaleByBits{value.output(), value.first, value.size, bits, slopes, 0},
                     grid);
  });
}

}  // namespace

bool is_relu(const Expression& function) { return computes<Relu>(function); }

void lower(Scheduler& scheduler, const ActivationOperation& operation) {
  // Activations work in place, and a value has room for one gate.
  if (scheduler.current().gate != EpilogueId::Plain) lower_copy(scheduler);
  Value& value = scheduler.current();

  if (is_relu(operation.function)) {
    value.gate = EpilogueId::RectifyGate;
    value.gate_extra = scheduler.take_masks(value.size);
    scheduler.finish_current(EpilogueId::Rectify, value.gate_extra);
    return;
  }
  if (computes<Relu6>(operation.function)) return lower_relu6(scheduler);
  if (const auto slope = leaky_slope(operation.function))
    return lower_leaky_relu(scheduler, *slope);

  FunctionCall call{operation.function, {value.first}, {value.first}, value.size};
  if (scheduler.training()) {
    value.gate = gate_for(operation.function);
    value.gate_extra = value.first;
  }
  if (value.gate == EpilogueId::StoredGate) {
    value.gate_extra = scheduler.take_features(value.size);
    call.function = with_derivatives(operation.function, 1);
    call.outputs.push_back(value.gate_extra);
  }
  scheduler.launch(std::move(call));
}

}  // namespace kinglet::detail
