#include "src/runtime/batch_norm_limits.hpp"

#include "src/base/fail.hpp"
#include "src/graph/too_large.hpp"

namespace kinglet::detail {

std::string why_one_sample_fails(const Plan& plan, std::span<const ParameterRange> ranges) {
  for (const Operation& operation : plan.graph.operations) {
    const auto* norm = operation.as<op::BatchNorm>();
    if (norm == nullptr || norm->planes.positions > 1) continue;
    std::vector<StoredRun> frozen;
    frozen_runs(ranges, frozen);
    if (is_frozen(frozen, {norm->parameters, 2 * norm->planes.channels})) continue;
    return fmt::format(
        "BatchNorm (layer {}) would have only one value for each channel, and so no variance",
        operation.layer);
  }
  return {};
}

void check_whole_batch(const Plan& plan, std::span<const ParameterRange> ranges,
                       const Schedule& schedule, int panel_width, std::size_t samples) {
  if (!schedule.needs_whole_batch()) return;
  if (samples == 1) {
    const std::string why = why_one_sample_fails(plan, ranges);
    if (!why.empty()) fail("cannot train on a batch of one sample: {}; use a larger batch", why);
  }
  const auto most = static_cast<std::size_t>(schedule.tile_panels) * std::size_t(panel_width);
  if (samples <= most) return;
  fail(
      "cannot train on a batch of {} samples: BatchNorm needs all of them in memory at once, each "
      "with {} values, and the limit is {} values; use batches of at most {}",
      samples, schedule.panel_values / panel_width, most_addressed, most);
}

}  // namespace kinglet::detail
