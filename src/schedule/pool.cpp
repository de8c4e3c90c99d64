#include "src/schedule/positions.hpp"
#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {
namespace {

using Lists = std::vector<std::vector<int>>;

// For each output position, the input positions in its window.
Lists windows_of(const MaxPoolOperation& pool) {
  const Window& window = pool.window;
  Lists windows(static_cast<std::size_t>(pool.output.plane.area()));
  int position = 0;
  for (std::vector<int>& inputs : windows) {
    const Extent corner = place_of(position++, pool.output.plane) * window.stride - pool.pad_before;
    for (int tap = 0; tap < window.kernel.area(); ++tap) {
      const Extent place = corner + place_of(tap, window.kernel) * window.dilation;
      if (is_inside(place, pool.input.plane)) {
        inputs.push_back(position_of(place, pool.input.plane));
      }
    }
  }
  return windows;
}

// For each input position, the output positions that see it, each with the number of that link.
Lists readers_of(const Lists& windows, int input_positions) {
  Lists readers(static_cast<std::size_t>(input_positions));
  int link = 0;
  for (std::size_t output = 0; output < windows.size(); ++output) {
    for (const int input : windows[output]) {
      std::vector<int>& list = readers[static_cast<std::size_t>(input)];
      list.insert(list.end(), {static_cast<int>(output), link++});
    }
  }
  return readers;
}

int add_lists(Scheduler& scheduler, const Lists& lists) {
  std::vector<int> starts;
  for (const std::vector<int>& list : lists) starts.push_back(scheduler.add_table(list));
  starts.push_back(scheduler.next_table());
  return scheduler.add_table(starts);
}

}  // namespace

void lower(Scheduler& scheduler, const MaxPoolOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(operation.output.size());
  const int channels = operation.input.channels;
  const int input_positions = operation.input.plane.area();
  const int output_positions = operation.output.plane.area();

  const Lists windows = windows_of(operation);
  const int first_link = scheduler.next_table();
  const int lists = add_lists(scheduler, windows);
  const int links = lists - first_link;
  const int winners = scheduler.take_masks(1LL * links * channels);
  scheduler.launch(
      kernels::MaxPoolForward{
          output.output(), {output_positions, input.first, input_positions, lists, winners, links}},
      {output_positions, channels, 1});
  scheduler.on_backward([=, &scheduler] {
    const int readers = add_lists(scheduler, readers_of(windows, input_positions));
    scheduler.launch(kernels::MaxPoolBackward{input.gated_output(),
                                              {input_positions, output.first, output_positions,
                                               readers, winners, links}},
                     {input_positions, channels, 1}, input.gate);
  });
}

}  // namespace kinglet::detail
