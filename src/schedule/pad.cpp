#include "src/schedule/positions.hpp"
#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {
namespace {

// Each position of `to` takes the one `shift` away in `from`, or zero.
void launch_shift(Scheduler& scheduler, int source, Image from, Output output, Image to,
                  Extent shift, FinishId finish) {
  std::vector<int> table;
  for (int position = 0; position < to.plane.area(); ++position) {
    const Extent place = place_of(position, to.plane) + shift;
    table.push_back(is_inside(place, from.plane) ? position_of(place, from.plane) : -1);
  }
  scheduler.launch(kernels::Gather{.output = output,
                                   .positions = to.plane.area(),
                                   .source = source,
                                   .source_positions = from.plane.area(),
                                   .table = scheduler.add_table(table)},
                   {to.plane.area(), to.channels, 1}, finish);
}

}  // namespace

void lower(Scheduler& scheduler, const PadOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(operation.output.size());
  launch_shift(scheduler, input.first, operation.input, output.output(), operation.output,
               Extent{0, 0} - operation.before, FinishId::Plain);
  scheduler.on_backward([=, &scheduler] {
    launch_shift(scheduler, output.first, operation.output, input.gated_output(), operation.input,
                 operation.before, input.gate);
  });
}

}  // namespace kinglet::detail
