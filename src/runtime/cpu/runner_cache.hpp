#pragma once

#include <compare>
#include <optional>
#include <utility>

#include "src/graph/too_large.hpp"
#include "src/runtime/cpu/tile_runner.hpp"
#include "src/runtime/schedule_cache.hpp"

namespace kinglet::detail {

// The ways to run one network, each scheduled when it is first wanted.
template <class T>
class RunnerCache {
 public:
  RunnerCache(Plan plan, std::optional<LossPlan> loss)
      : plan_(std::move(plan)), loss_(std::move(loss)) {}

  struct Variant {
    Passes passes;
    InstructionSet set{};
    bool shares_tiles = false;
    int batch_panels = 1;
    int winograd_samples = 0;

    auto operator<=>(const Variant&) const = default;
  };

  [[nodiscard]] const Plan& plan() const { return plan_; }

  const TileRunner<T>& get(Variant variant, std::span<const ParameterRange> ranges = {}) {
    return runners_.get(ranges, variant, [&](FrozenRuns frozen) {
      try {
        return make(variant, frozen, false);
      } catch (const TooLarge&) {
        // It may still fit in narrower panels, with no copies.
        Variant narrow = variant;
        if (narrow.set == InstructionSet::avx512) narrow.set = InstructionSet::avx2;
        return make(narrow, frozen, true);
      }
    });
  }

 private:
  [[nodiscard]] TileRunner<T> make(Variant variant, FrozenRuns frozen, bool is_frugal) const {
    Machine machine = kernel_table<T>(variant.set).machine;
    machine.shares_tiles = variant.shares_tiles;
    machine.is_frugal = is_frugal;
    machine.batch_panels = variant.batch_panels;
    machine.winograd_samples = variant.winograd_samples;
    return {make_schedule(plan_, loss_, variant.passes, machine, frozen), variant.set};
  }

  Plan plan_;
  std::optional<LossPlan> loss_;
  ScheduleCache<Variant, TileRunner<T>> runners_;
};

}  // namespace kinglet::detail
