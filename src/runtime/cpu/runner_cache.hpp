#pragma once

#include <compare>
#include <kinglet/error.hpp>
#include <map>
#include <optional>
#include <utility>

#include "src/runtime/cpu/tile_runner.hpp"

namespace kinglet::detail {

// The ways to run one network, each scheduled when it is first wanted.
template <class T>
class RunnerCache {
 public:
  RunnerCache(Plan plan, std::optional<LossPlan> loss)
      : plan_(std::move(plan)), loss_(std::move(loss)) {}

  struct Variant {
    Purpose purpose{};
    InstructionSet set{};
    bool shares_tiles = false;

    auto operator<=>(const Variant&) const = default;
  };

  const TileRunner<T>& get(Variant variant) {
    if (const auto found = runners_.find(variant); found != runners_.end()) return found->second;
    try {
      return add(variant, variant.set, false);
    } catch (const Error&) {
      // A network that is too large to address may still fit in narrower panels, with no copies.
      return add(variant,
                 variant.set == InstructionSet::avx512 ? InstructionSet::avx2 : variant.set, true);
    }
  }

 private:
  const TileRunner<T>& add(Variant variant, InstructionSet set, bool is_frugal) {
    Machine machine = kernel_table<T>(set).machine;
    machine.shares_tiles = variant.shares_tiles;
    machine.is_frugal = is_frugal;
    return runners_.try_emplace(variant, make_schedule(plan_, loss_, variant.purpose, machine), set)
        .first->second;
  }

  Plan plan_;
  std::optional<LossPlan> loss_;
  std::map<Variant, TileRunner<T>> runners_;
};

}  // namespace kinglet::detail
