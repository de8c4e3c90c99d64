#pragma once

#include <algorithm>
#include <cstdint>
#include <kinglet/optimizers.hpp>
#include <string_view>
#include <vector>

#include "src/base/fingerprint.hpp"
#include "src/graph/plan.hpp"
#include "src/runtime/update_rule.hpp"

// What a Trainer, a Minimizer and an Updater have in common. These throw in the name of `call`.
namespace kinglet::detail {

struct CheckedOptimizer {
  UpdateRule rule;
  RateSchedule schedule;

  // The rule of the next update, after `steps` others.
  [[nodiscard]] UpdateRule rule_after(std::uint64_t steps) const;
  void add_to(Fingerprint& fingerprint) const;
};

// The caller flushes subnormals, and so traps on no comparison with NaN.
template <class T>
CheckedOptimizer checked_optimizer(std::string_view call, OptimizerSettings optimizer);

// Layers `first` to `last`, counted from 1.
void freeze_layers(std::string_view call, const Plan& plan, Count first, Count last, bool frozen,
                   std::vector<ParameterRange>& ranges);

// As before the first step, but frozen layers stay so.
template <class T>
void restart(OptimizerState<T>& optimizer) {
  std::ranges::fill(optimizer.first_moment, T{0});
  std::ranges::fill(optimizer.second_moment, T{0});
  optimizer.steps = 0;
  for (ParameterRange& range : optimizer.ranges) range.missed_steps = 0;
}

}  // namespace kinglet::detail
