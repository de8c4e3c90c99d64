#pragma once

#include <optional>
#include <utility>

#include "src/graph/too_large.hpp"
#include "src/runtime/cpu/tile_runner.hpp"
#include "src/runtime/cpu/variant.hpp"
#include "src/runtime/schedule_cache.hpp"

namespace kinglet::detail {

// The ways to run one network, each scheduled when it is first wanted.
template <class T>
class RunnerCache {
 public:
  RunnerCache(Plan plan, std::optional<LossPlan> loss)
      : plan_(std::move(plan)), loss_(std::move(loss)) {}

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const std::optional<LossPlan>& loss() const { return loss_; }

  const TileRunner<T>& get(Variant variant, std::span<const ParameterRange> ranges = {}) {
    return runners_.get(ranges, variant, [&](FrozenRuns frozen) {
      try {
        return make(variant, frozen, false);
      } catch (const TooLarge&) {
        // It may still fit in narrower panels, with no copies.
        Variant narrow = variant;
        if (narrow.set == InstructionSet::avx512 && narrow.strips.count() == 1) {
          narrow.set = InstructionSet::avx2;
          narrow.batch_panels = Machine::room_for(4 * std::size_t(narrow.batch_panels));
        }
        return make(narrow, frozen, true);
      }
    });
  }

 private:
  [[nodiscard]] TileRunner<T> make(Variant variant, FrozenRuns frozen, bool is_frugal) const {
    Machine machine = machine_of<T>(variant);
    machine.is_frugal = is_frugal;
    return {make_schedule(plan_, loss_, variant.passes, machine, frozen), variant.set};
  }

  Plan plan_;
  std::optional<LossPlan> loss_;
  ScheduleCache<Variant, TileRunner<T>> runners_;
};

}  // namespace kinglet::detail
