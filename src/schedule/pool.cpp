#include <algorithm>

#include "src/schedule/positions.hpp"
#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {
namespace {

using Lists = std::vector<std::vector<int>>;

// For each output position, the input positions in its window.
template <class Pool>
Lists windows_of(const Pool& pool) {
  const Window& window = pool.window;
  Lists windows(static_cast<std::size_t>(pool.output.plane.area()));
  int position = 0;
  for (std::vector<int>& inputs : windows) {
    const Extent corner = place_of(position++, pool.output.plane) * window.stride - pool.pad_before;
    for (int tap = 0; tap < window.kernel.area(); ++tap) {
      const Extent place = corner + reach_of(window, tap);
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

// The taps of a window that lie in the input or its padding; CeilMode lets some lie beyond both.
int padded_taps(const AvgPoolOperation& pool, int position) {
  const Extent corner = place_of(position, pool.output.plane) * pool.window.stride;
  const Extent room = pool.pad_before + pool.input.plane + pool.pad_after - corner;
  return std::min(room.height, pool.window.kernel.height) *
         std::min(room.width, pool.window.kernel.width);
}

void launch_shares(Scheduler& scheduler, Value from, Value to, Image image, const Lists& lists) {
  scheduler.launch(kernels::SumShares{to.gated_output(), to.pitch(image), from.first,
                                      from.pitch(image), add_lists(scheduler, lists)},
                   {static_cast<int>(lists.size()), image.channels, 1}, to.gate);
}

}  // namespace

void lower(Scheduler& scheduler, const MaxPoolOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(operation.output);
  const int channels = operation.input.channels;
  const int input_positions = operation.input.plane.area();
  const int output_positions = operation.output.plane.area();
  const int input_pitch = input.pitch(operation.input);
  const int output_pitch = output.pitch(operation.output);

  const Lists windows = windows_of(operation);
  const int first_link = scheduler.next_table();
  const int lists = add_lists(scheduler, windows);
  const int links = lists - first_link;
  const int winners = scheduler.take_masks(1LL * links * channels);
  scheduler.launch(
      kernels::MaxPoolForward{output.output(),
                              {output_pitch, input.first, input_pitch, lists, winners, links}},
      {output_positions, channels, 1});
  scheduler.on_backward([=, &scheduler] {
    const int readers = add_lists(scheduler, readers_of(windows, input_positions));
    scheduler.launch(kernels::MaxPoolBackward{input.gated_output(),
                                              {input_pitch, output.first, output_pitch, readers,
                                               winners, links}},
                     {input_positions, channels, 1}, input.gate);
  });
}

void lower(Scheduler& scheduler, const AvgPoolOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(operation.output);
  Lists forward;
  Lists backward(static_cast<std::size_t>(operation.input.plane.area()));
  for (const std::vector<int>& window : windows_of(operation)) {
    const int position = static_cast<int>(forward.size());
    const int taps = operation.counts_padding ? padded_taps(operation, position)
                                              : static_cast<int>(window.size());
    const int share = scheduler.add_constants(std::array{1.0 / taps});
    std::vector<int>& entries = forward.emplace_back();
    for (const int source : window) {
      entries.insert(entries.end(), {source, share});
      std::vector<int>& readers = backward[static_cast<std::size_t>(source)];
      readers.insert(readers.end(), {position, share});
    }
  }
  launch_shares(scheduler, input, output, operation.output, forward);
  scheduler.on_backward(
      [=, &scheduler] { launch_shares(scheduler, output, input, operation.input, backward); });
}

}  // namespace kinglet::detail
