#pragma once

#include <algorithm>
#include <compare>
#include <span>

namespace kinglet::detail {

// What one call wants of a network. With none of these, it is the output.
struct Passes {
  bool loss = false;
  bool parameter_gradient = false;
  bool input_gradient = false;
  bool batch_statistics = false;  // in each BatchNorm that is not frozen
  bool skips_frozen = false;      // their part of the parameters' gradient is left as it is

  [[nodiscard]] bool go_backward() const { return parameter_gradient || input_gradient; }
  auto operator<=>(const Passes&) const = default;
};

inline constexpr Passes training_passes{
    .loss = true, .parameter_gradient = true, .batch_statistics = true};

// Some of a model's stored values.
struct StoredRun {
  int first = 0;
  int count = 0;

  [[nodiscard]] int end() const { return first + count; }
  auto operator<=>(const StoredRun&) const = default;
};

// The frozen parameters: in order, and with no two runs touching.
using FrozenRuns = std::span<const StoredRun>;

// Whether one of the runs, which are in order, holds all of `run`.
inline bool lies_within(std::span<const StoredRun> runs, StoredRun run) {
  const auto after = std::ranges::upper_bound(runs, run.first, {}, &StoredRun::first);
  return after != runs.begin() && run.end() <= after[-1].end();
}

inline bool is_frozen(FrozenRuns frozen, StoredRun run) { return lies_within(frozen, run); }

template <class T>
void copy_runs(std::span<const StoredRun> runs, const T* from, T* to) {
  for (const StoredRun run : runs) std::copy_n(from + run.first, run.count, to + run.first);
}

}  // namespace kinglet::detail
