// Operations that move values by a table, which all channels share if the first axis stays.

#include "src/schedule/move.hpp"

#include <algorithm>
#include <utility>

namespace kinglet::detail {
namespace {

// For each place in the output's axes from `first_axis` on, that in the input's, or -1.
std::vector<int> sources_of(const op::Move& move, int first_axis) {
  std::vector<int> sources{0};
  for (int axis = first_axis; axis < move.output.rank; ++axis) {
    const int stride = move.source_stride(axis);
    std::vector<int> refined;
    for (const int start : sources) {
      for (int i = 0; i < move.output[axis]; ++i) {
        const int index = move.source_index(axis, i);
        refined.push_back(start < 0 || index < 0 ? -1 : start + index * stride);
      }
    }
    sources = std::move(refined);
  }
  return sources;
}

void launch_gather(Emitter& to, int channels, const std::vector<int>& table) {
  to.launch(kernels::Gather{.output = to.result(),
                            .pitch = to.output().pitch(channels),
                            .source = to.input().first,
                            .source_pitch = to.input().pitch(channels),
                            .table = to.add_table(table)},
            {static_cast<int>(table.size()), channels, 1});
}

}  // namespace

void launch_lists(Emitter& to, int channels, const Lists& lists, bool crosses_lanes) {
  std::vector<int> starts;
  for (const std::vector<int>& list : lists) starts.push_back(to.add_table(list));
  starts.push_back(to.next_table());
  to.launch(kernels::SumListed{to.result(), to.output().pitch(channels), to.input().first,
                               to.input().pitch(channels), to.add_table(starts),
                               crosses_lanes ? to.input().size : 0},
            {static_cast<int>(lists.size()), channels, 1});
}

void emit(Emitter& to, const op::Move& move) {
  const int channels = move.keeps(0) ? move.input[0] : 1;
  const std::vector<int> sources = sources_of(move, move.keeps(0) ? 1 : 0);
  if (!move.transposed) return launch_gather(to, channels, sources);

  std::vector<int> targets(static_cast<std::size_t>(move.input.size() / channels), -1);
  bool has_repeats = false;
  for (int place = 0; const int source : sources) {
    if (source >= 0 && std::exchange(targets[std::size_t(source)], place) >= 0) has_repeats = true;
    ++place;
  }
  if (!has_repeats) return launch_gather(to, channels, targets);

  Lists lists(targets.size());
  for (int place = 0; const int source : sources) {
    if (source >= 0) append(lists[std::size_t(source)], {place, 0, -1});
    ++place;
  }
  launch_lists(to, channels, lists, false);
}

void emit(Emitter& to, const op::Concat& /*concat*/) {
  for (int index = 0, first = to.output().first; index < to.operation().inputs.size(); ++index) {
    const Features part = to.input(index);
    to.launch(kernels::Copy{{first, 0}, part.first, part.size}, elementwise_grid(part.size));
    first += part.size;
  }
}

}  // namespace kinglet::detail
