// Padding and Permute, which move values by a table.

#include "src/schedule/positions.hpp"
#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {
namespace {

// Each position of `to` takes the one `shift` away in `from`, or zero.
void launch_shift(Scheduler& scheduler, Value source, Image from, Value target, Image to,
                  Extent shift) {
  std::vector<int> table;
  for (int position = 0; position < to.plane.area(); ++position) {
    const Extent place = place_of(position, to.plane) + shift;
    table.push_back(is_inside(place, from.plane) ? position_of(place, from.plane) : -1);
  }
  scheduler.launch(kernels::Gather{.output = target.gated_output(),
                                   .pitch = target.pitch(to),
                                   .source = source.first,
                                   .source_pitch = source.pitch(from),
                                   .table = scheduler.add_table(table)},
                   {to.plane.area(), to.channels, 1}, target.gate);
}

// For each value of the output, its place in the input.
std::vector<int> sources_of(const PermuteOperation& permute) {
  std::vector<int> sources{0};
  for (const int axis : permute.axes) {
    int stride = 1;
    for (int inner = axis + 1; inner < permute.input.rank; ++inner) stride *= permute.input[inner];
    std::vector<int> refined;
    for (const int start : sources) {
      for (int i = 0; i < permute.input[axis]; ++i) refined.push_back(start + i * stride);
    }
    sources = std::move(refined);
  }
  return sources;
}

void launch_reorder(Scheduler& scheduler, Value from, Output output, const std::vector<int>& table,
                    EpilogueId finish) {
  scheduler.launch(
      kernels::Gather{output, from.size, from.first, from.size, scheduler.add_table(table)},
      {from.size, 1, 1}, finish);
}

}  // namespace

void lower(Scheduler& scheduler, const PadOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(operation.output);
  launch_shift(scheduler, input, operation.input, output, operation.output,
               Extent{0, 0} - operation.before);
  scheduler.on_backward([=, &scheduler] {
    launch_shift(scheduler, output, operation.output, input, operation.input, operation.before);
  });
}

void lower(Scheduler& scheduler, const PermuteOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(input.size);
  const std::vector<int> sources = sources_of(operation);
  launch_reorder(scheduler, input, output.output(), sources, EpilogueId::Plain);
  scheduler.on_backward([=, &scheduler] {
    std::vector<int> targets(sources.size());
    for (int place = 0; const int source : sources) targets[std::size_t(source)] = place++;
    launch_reorder(scheduler, output, input.gated_output(), targets, input.gate);
  });
}

}  // namespace kinglet::detail
