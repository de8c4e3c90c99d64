#pragma once

#include <cstdint>
#include <kinglet/detail/graph/arena.hpp>
#include <kinglet/detail/graph/graph.hpp>
#include <kinglet/detail/sample/steps.hpp>

// Gives each value of some steps a place, for as long as it is live.
namespace kinglet::detail::sample {

// The memory of a value, and of those that overwrite it.
struct Buffer {
  std::int64_t size = 0;
  int neighbour = -1;  // a buffer that is read while this one is first written
  std::int64_t offset = -1;
};

struct Lifetimes {
  List<Buffer> buffers;
  List<int> buffer_of;  // each value
  List<int> changes;    // each buffer twice: when it is taken, and when it is given back
  std::int64_t peak = 0;
};

constexpr Lifetimes find_lifetimes(const Steps& steps, const List<Value>& values, int lanes,
                                   int frames) {
  auto reads_left = List<int>::filled(values.size(), 0);
  for (const Place& source : steps.sources) {
    if (source.area == Area::values) ++reads_left[source.value];
  }
  Lifetimes all;
  all.buffer_of = List<int>::filled(values.size(), -1);
  std::int64_t live = 0;
  for (const Step& step : steps.list) {
    const Place* const first = &steps.sources[step.first_source];
    const Place* const end = first + step.source_count;
    int none = -1;
    int& target = step.target.area == Area::values ? all.buffer_of[step.target.value] : none;
    int neighbour = -1;
    for (const Place* source = first; source != end; ++source) {
      if (source->area != Area::values) continue;
      neighbour = all.buffer_of[source->value];
      if (--reads_left[source->value] == 0 && step.may_overwrite && target < 0) target = neighbour;
    }
    if (target < 0 && step.target.area == Area::values) {
      const std::int64_t size =
          buffer_size(std::int64_t{values[step.target.value].size} * frames, lanes);
      target = all.buffers.push_back({size, neighbour});
      all.changes.push_back(target);
      live += size;
      all.peak = greater(all.peak, live);
    }
    for (const Place* source = first; source != end; ++source) {
      if (source->area != Area::values || reads_left[source->value] != 0) continue;
      reads_left[source->value] = -1;  // a step may read it twice
      const int buffer = all.buffer_of[source->value];
      if (buffer == target) continue;
      all.changes.push_back(buffer);
      live -= all.buffers[buffer].size;
    }
  }
  return all;
}

// A result goes to the far end from its source if it can, so a chain leaves no gap unused. Each
// value has room for so many frames.
constexpr void place_values(Steps& steps, const List<Value>& values, int lanes, int frames) {
  Lifetimes all = find_lifetimes(steps, values, lanes, frames);
  Arena arena;
  for (const int index : all.changes) {
    Buffer& buffer = all.buffers[index];
    if (buffer.offset >= 0) {
      arena.give_back(buffer.offset, buffer.size);
    } else {
      const bool goes_last = buffer.neighbour >= 0 && all.buffers[buffer.neighbour].offset == 0;
      buffer.offset = arena.take(buffer.size, goes_last ? all.peak - buffer.size : 0);
    }
  }
  const auto settle = [&all](Place& place) {
    if (place.area == Area::values) place.offset += all.buffers[all.buffer_of[place.value]].offset;
  };
  for (Place& source : steps.sources) settle(source);
  for (Step& step : steps.list) settle(step.target);
  steps.values_size = arena.size();
}

}  // namespace kinglet::detail::sample
