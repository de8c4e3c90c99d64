// Softmax and LayerNorm, in which each output depends on a sum over many inputs.

#include <array>

#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {

void lower(Scheduler& scheduler, const SoftmaxOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(input.size);
  const kernels::SoftmaxShape shape{
      .classes = operation.classes,
      .positions = operation.positions,
      .probabilities = scheduler.training() ? scheduler.take_features(input.size) : output.first,
      .takes_log = operation.takes_log ? 1 : 0};
  const Item grid{operation.positions, scheduler.machine().vectors, 1};
  scheduler.launch(kernels::SoftmaxForward{output.first, input.first, shape}, grid);
  scheduler.on_backward([=, &scheduler] {
    scheduler.launch(kernels::SoftmaxBackward{input.gated_output(), output.first, shape}, grid,
                     input.gate);
  });
}

void lower(Scheduler& scheduler, const LayerNormOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(input.size);
  const kernels::LayerNormShape shape{.source = input.first,
                                      .size = input.size,
                                      .weights = operation.parameters,
                                      .moments = scheduler.take_features(2)};
  const int means = scheduler.training() ? scheduler.take_features(2) : 0;
  const Item each_vector{scheduler.machine().vectors, 1, 1};
  const Item grid = elementwise_grid(input.size);
  scheduler.launch(
      kernels::LayerNormMoments{shape, scheduler.add_constants(std::array{operation.epsilon})},
      each_vector);
  scheduler.launch(kernels::LayerNormForward{output.output(), shape}, grid);
  scheduler.on_backward([=, &scheduler] {
    scheduler.for_parameters([&] {
      scheduler.launch(kernels::LayerNormParameterGradient{shape, output.first},
                       {divide_up(input.size, gradient_columns), 1, 1});
    });
    scheduler.launch(kernels::LayerNormMeans{shape, output.first, means}, each_vector);
    scheduler.launch(kernels::LayerNormBackward{input.gated_output(), shape, output.first, means},
                     grid, input.gate);
  });
  scheduler.note_parameters();
}

}  // namespace kinglet::detail
