#include <algorithm>

#include "src/schedule/lists.hpp"
#include "src/schedule/positions.hpp"

namespace kinglet::detail {
namespace {

// For each output position, the input positions in its window.
Lists windows_of(const Pooling& pool) {
  const Window& window = pool.window;
  Lists windows(static_cast<std::size_t>(pool.output.plane.area()));
  int position = 0;
  for (std::vector<int>& inputs : windows) {
    const Extent corner = place_of(position++, pool.output.plane) * window.stride - pool.before;
    for (int tap = 0; tap < window.kernel.area(); ++tap) {
      const Extent place = corner + reach_of(window, tap);
      if (is_inside(place, pool.input.plane)) {
        inputs.push_back(position_of(place, pool.input.plane));
      }
    }
  }
  return windows;
}

// For each input position, the output positions that see it, each with the number of that link;
// or the other way round.
Lists links_of(const Pooling& pool, bool by_output) {
  Lists links(static_cast<std::size_t>((by_output ? pool.output : pool.input).plane.area()));
  int link = 0;
  for (int output = 0; const std::vector<int>& window : windows_of(pool)) {
    for (const int input : window) {
      append(links[std::size_t(by_output ? output : input)], {by_output ? input : output, link++});
    }
    ++output;
  }
  return links;
}

// The taps of a window that lie in the input or its padding; CeilMode lets some lie beyond both.
int padded_taps(const Pooling& pool, int position) {
  const Extent corner = place_of(position, pool.output.plane) * pool.window.stride;
  const Extent room = pool.before + pool.input.plane + pool.after - corner;
  return std::min(room.height, pool.window.kernel.height) *
         std::min(room.width, pool.window.kernel.width);
}

template <class Kernel>
void launch_max(Emitter& to, int channels, const Lists& lists, Features winners) {
  to.launch(Kernel{to.result(),
                   {to.output().pitch(channels), to.input().first, to.input().pitch(channels),
                    add_lists(to, lists), winners.first, winners.pitch(channels)}},
            {static_cast<int>(lists.size()), channels, 1});
}

}  // namespace

void emit(Emitter& to, const op::WindowMax& pool) {
  launch_max<kernels::MaxPoolForward>(to, pool.pooling.input.channels, windows_of(pool.pooling),
                                      to.output(1));
}

void emit(Emitter& to, const op::WindowMaxGradient& pool) {
  launch_max<kernels::MaxPoolBackward>(to, pool.pooling.input.channels,
                                       links_of(pool.pooling, pool.transposed), to.input(1));
}

void emit(Emitter& to, const op::WindowSum& pool) {
  const Pooling& pooling = pool.pooling;
  Lists lists(
      static_cast<std::size_t>((pool.transposed ? pooling.input : pooling.output).plane.area()));
  for (int output = 0; const std::vector<int>& window : windows_of(pooling)) {
    const int taps =
        pooling.counts_padding ? padded_taps(pooling, output) : static_cast<int>(window.size());
    const int share = to.add_constants({pool.averages ? 1.0 / taps : 1});
    for (const int input : window) {
      append(lists[std::size_t(pool.transposed ? input : output)],
             {pool.transposed ? output : input, share});
    }
    ++output;
  }
  launch_shares(to, pooling.input.channels, lists);
}

}  // namespace kinglet::detail
