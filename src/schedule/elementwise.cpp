// Dropout, Normalize, and the two ends of a Residual.

#include <array>
#include <cmath>

#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {

void lower(Scheduler& scheduler, const DropoutOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(input.size);
  const Item grid = elementwise_grid(input.size);
  const double probability = operation.probability;
  const int bits = scheduler.take_masks(input.size);
  const int factors =
      scheduler.add_constants(std::array{0.0, probability < 1 ? 1 / (1 - probability) : 0.0});
  const auto threshold =
      static_cast<int>(std::lround(std::ldexp(probability, kernels::DrawDropout::draw_bits)));
  scheduler.launch(kernels::DrawDropout{bits, input.size, operation.stream, threshold}, grid);
  scheduler.launch(kernels::ScaleByBits{output.output(), input.first, input.size, bits, factors, 1},
                   grid);
  scheduler.on_backward([=, &scheduler] {
    scheduler.launch(
        kernels::ScaleByBits{input.gated_output(), output.first, input.size, bits, factors, 1},
        grid, input.gate);
  });
}

void lower(Scheduler& scheduler, const NormalizeOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(input.size);
  const kernels::ScaleChannels forward{.output = output.output(),
                                       .source = input.first,
                                       .positions = operation.positions,
                                       .means = operation.means(),
                                       .scales = operation.scales(),
                                       .shifts = operation.shifts(),
                                       .only_scales = 0};
  const Item grid{elementwise_grid(operation.positions).x, operation.channels, 1};
  scheduler.launch(forward, grid);
  scheduler.on_backward([=, &scheduler] {
    kernels::ScaleChannels backward = forward;
    backward.output = input.gated_output();
    backward.source = output.first;
    backward.only_scales = 1;
    scheduler.launch(backward, grid, input.gate);
  });
}

// The branch works on a copy, since it may overwrite its input in either pass.
void lower(Scheduler& scheduler, const ForkOperation& /*operation*/) {
  const Value input = scheduler.current();
  const int sum = scheduler.take_features(input.size);
  const Value branch = scheduler.advance(input.size);
  const Item grid = elementwise_grid(input.size);
  scheduler.open_skips().push_back({input.first, sum});
  scheduler.launch(kernels::Copy{branch.output(), input.first, input.size}, grid);
  scheduler.on_backward([=, &scheduler] {
    scheduler.launch(kernels::AddFeatures{input.gated_output(), sum, branch.first, input.size},
                     grid, input.gate);
  });
}

void lower(Scheduler& scheduler, const JoinOperation& /*operation*/) {
  const Skip skip = scheduler.open_skips().back();
  scheduler.open_skips().pop_back();
  const Value branch = scheduler.current();
  const Item grid = elementwise_grid(branch.size);
  scheduler.current() = Value{.first = skip.sum, .size = branch.size};
  scheduler.launch(
      kernels::AddFeatures{scheduler.current().output(), skip.source, branch.first, branch.size},
      grid);
  scheduler.on_backward([=, &scheduler] {
    scheduler.launch(kernels::Copy{branch.gated_output(), skip.sum, branch.size}, grid,
                     branch.gate);
  });
}

}  // namespace kinglet::detail
