#include "src/runtime/cpu/work_cut.hpp"

#include <algorithm>
#include <cmath>

namespace kinglet::detail {
namespace {

// Enough that a core of a third of the others' speed holds nobody up for long.
constexpr std::size_t tasks_per_thread = 4;

// Of writing a further gradient buffer, and of adding it to the first. Beyond L2, each slice also
// waits for all of the weights.
double buffer_work(std::size_t size) {
  constexpr std::size_t most_cached_values = 1 << 18;
  return (size <= most_cached_values ? 24 : 200) * static_cast<double>(size);
}

std::size_t count_of(double count, std::size_t most) {
  return static_cast<std::size_t>(std::clamp(count, 1.0, static_cast<double>(most)));
}

}  // namespace

// A core does about 1e5 of work in a microsecond.
WorkCut::WorkCut(const CpuOptions& options)
    : threads_(static_cast<std::size_t>(options.threads)),
      least_slice_work_(options.always_splits ? 1 : 1e6),
      least_task_work_(options.always_splits ? 1 : 3e5),
      meeting_work_(options.always_splits ? 0 : 2e5) {}

std::size_t WorkCut::slices(const Schedule& schedule, Pass pass) const {
  if (threads_ == 1) return 1;
  const auto panels = static_cast<double>(pass.panels);
  const auto threads = static_cast<double>(threads_);
  const double work = pass.work_per_panel * panels;
  const double each_buffer = buffer_work(pass.gradient_size);
  const double tiles = panels / schedule.tile_panels;

  // Slices beyond one a thread can be stolen, and are cut as long as they cost next to nothing.
  constexpr double most_buffer_share = 0.015;
  const double cheap =
      std::min({tiles, work / least_slice_work_, most_buffer_share * work / (each_buffer + 1)});
  const std::size_t rounds = count_of(cheap / threads, tasks_per_thread);
  const std::size_t count =
      schedule.needs_whole_batch()
          ? 1
          : count_of(std::min(panels, work / least_slice_work_), rounds * threads_);
  if (schedule.first_host_call() != nullptr) return count;  // a user's layer gets whole tiles

  // Estimates of the time of each way. More than four cores are often of unequal speed.
  const double busy = std::min(threads, static_cast<double>(count));
  const double unbalanced = threads_ > 4 && count > 1 && rounds == 1 ? 1.5 : 1;
  const double sliced = unbalanced * pass.work_per_panel * std::ceil(panels / busy) +
                        static_cast<double>(count - 1) * each_buffer / busy;
  constexpr double shared_cache_cost = 1.1;
  constexpr double panels_in_shared_tile = 8;  // roughly: it has 1 to 16
  const double shared_tiles =
      schedule.needs_whole_batch() ? 1 : std::ceil(panels / panels_in_shared_tile);
  const double meetings = static_cast<double>(schedule.launches.size()) * shared_tiles;
  const double shared = shared_cache_cost * work / threads + meetings * meeting_work_;
  // One thread keeps a small batch in its own cache, so sharing that must promise a clear gain.
  return shared < (count == 1 ? 0.7 : 1) * sliced ? 0 : count;
}

int WorkCut::tasks(double work) const {
  if (threads_ == 1) return 1;
  constexpr std::size_t most_tasks = 4096;
  return static_cast<int>(
      count_of(work / least_task_work_, std::min(tasks_per_thread * threads_, most_tasks)));
}

}  // namespace kinglet::detail
