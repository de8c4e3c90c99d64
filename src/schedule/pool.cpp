#include <algorithm>
#include <numeric>

#include "src/graph/positions.hpp"
#include "src/schedule/emitter.hpp"

namespace kinglet::detail {
namespace {

// The taps of one window that lie in the input, along one axis.
struct Taps {
  int first;
  int count;
  int first_input;
};

Taps taps_inside(const Pooling& pool, int Extent::* axis, int output) {
  const long long start = 1LL * output * pool.window.stride.*axis - pool.before.*axis;
  const int dilation = pool.window.dilation.*axis;
  const auto taps_before = [&](long long place) {
    return static_cast<int>(
        std::clamp((place - start + dilation - 1) / dilation, 0LL, 0LL + pool.window.kernel.*axis));
  };
  const int first = taps_before(0);
  return {first, taps_before(pool.input.plane.*axis) - first,
          static_cast<int>(start + 1LL * first * dilation)};
}

// `source_step` and `tap_step` lead from one index of the axis to the next.
kernels::PoolAxis windows_along(Emitter& to, const Pooling& pool, int Extent::* axis,
                                int source_step, int tap_step) {
  std::vector<int> table;
  for (int output = 0; output < pool.output.plane.*axis; ++output) {
    const Taps taps = taps_inside(pool, axis, output);
    append(table, {taps.first_input * source_step, taps.first * tap_step, taps.count});
  }
  // With one tap, a dilation may be of any size.
  const int dilation = std::min(pool.window.dilation.*axis, pool.input.plane.*axis);
  return {to.add_table(table), dilation * source_step, tap_step};
}

// The same for the windows that see each input.
kernels::PoolAxis readers_along(Emitter& to, const Pooling& pool, int Extent::* axis,
                                int source_step, int tap_step) {
  const int stride = pool.window.stride.*axis;
  const int dilation = pool.window.dilation.*axis;
  std::vector<int> table(3 * static_cast<std::size_t>(pool.input.plane.*axis));
  for (int output = pool.output.plane.*axis - 1; output >= 0; --output) {
    const Taps taps = taps_inside(pool, axis, output);
    for (int index = 0; index < taps.count; ++index) {
      int* const entry = &table[3 * static_cast<std::size_t>(taps.first_input + index * dilation)];
      entry[0] = output * source_step;
      entry[1] = (taps.first + index) * tap_step;
      ++entry[2];
    }
  }
  const int common = std::gcd(stride, dilation);
  return {to.add_table(table), std::min(dilation / common, pool.output.plane.*axis) * source_step,
          -std::min(stride / common, pool.window.kernel.*axis) * tap_step};
}

// Launches a kernel whose fields after its shape are `rest`.
template <class Kernel, class... Rest>
void launch_pool(Emitter& to, const Pooling& pool, bool is_transposed, Rest... rest) {
  const int channels = pool.input.channels;
  const Extent result = (is_transposed ? pool.input : pool.output).plane;
  const Extent source = (is_transposed ? pool.output : pool.input).plane;
  const auto along = is_transposed ? readers_along : windows_along;
  const kernels::PoolShape shape{
      result.width,
      to.output().pitch(channels),
      to.input().first,
      to.input().pitch(channels),
      along(to, pool, &Extent::height, source.width, pool.window.kernel.width),
      along(to, pool, &Extent::width, 1, 1)};
  to.launch(Kernel{to.result(), shape, rest...}, {result.width, result.height, channels});
}

kernels::Winners winners_in(const Pooling& pool, Features words) {
  const int each = words.size / pool.output.size();
  return {words.first, words.pitch(pool.input.channels), each,
          divide_up(each, kernels::Winners::base)};
}

// What an average divides by. CeilMode lets some taps lie beyond both the input and its padding.
int counted_taps(const Pooling& pool, int Extent::* axis, int output) {
  if (!pool.counts_padding) return taps_inside(pool, axis, output).count;
  const Extent padded = pool.before + pool.input.plane + pool.after;
  return std::min(padded.*axis - output * pool.window.stride.*axis, pool.window.kernel.*axis);
}

}  // namespace

void emit(Emitter& to, const op::WindowMax& pool) {
  kernels::Winners winners = winners_in(pool.pooling, to.output(1));
  if (to.graph().read_counts()[to.operation().outputs[1]] == 0) winners.digits = 0;
  launch_pool<kernels::MaxPoolForward>(to, pool.pooling, false, winners);
}

void emit(Emitter& to, const op::WindowMaxGradient& pool) {
  launch_pool<kernels::MaxPoolBackward>(to, pool.pooling, !pool.transposed,
                                        winners_in(pool.pooling, to.input(1)),
                                        pool.transposed ? 1 : 0);
}

void emit(Emitter& to, const op::WindowSum& sum) {
  const Pooling& pool = sum.pooling;
  const int shares = to.add_constants({});
  for (int position = 0; position < pool.output.plane.area(); ++position) {
    const Extent place = place_of(position, pool.output.plane);
    const double taps = 1.0 * counted_taps(pool, &Extent::height, place.height) *
                        counted_taps(pool, &Extent::width, place.width);
    to.add_constants({sum.averages ? 1 / taps : 1});
  }
  launch_pool<kernels::SumWindows>(to, pool, sum.transposed, shares, sum.transposed ? 1 : 0);
}

}  // namespace kinglet::detail
