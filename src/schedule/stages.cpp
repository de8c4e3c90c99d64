#include "src/schedule/stages.hpp"

#include <algorithm>

namespace kinglet::detail {
namespace {

bool runs_kernel(const Launch& launch, KernelId kernel) {
  const auto* call = std::get_if<KernelCall>(&launch.call);
  return call != nullptr && call->kernel == kernel;
}

}  // namespace

bool suits_one_block(const Graph& graph, std::size_t parameter_count) {
  constexpr std::size_t most_parameters = 1 << 14;  // each panel has its own gradient
  constexpr double most_work = 1 << 17;
  constexpr double work_per_value = 8;
  double serial = 0;  // a Scan has only a block for each panel in any case
  double parallel = 0;
  for (const Operation& operation : graph.operations) {
    if (operation.is<op::Scan, op::ScanGradient>()) {
      serial += flops_of(operation);
    } else if (!operation.is<op::ScanInputGradient, op::ScanWeightSum>()) {
      parallel += flops_of(operation);
      if (!operation.outputs.empty())
        parallel += work_per_value * graph.values[operation.outputs[0]].size;
    }
  }
  return parameter_count <= most_parameters && graph.operations.size() <= most_joined_stages &&
         parallel <= std::max(most_work, serial);
}

bool takes_whole_block(const Launch& launch) {
  return runs_kernel(launch, KernelId::ScanForward) || runs_kernel(launch, KernelId::ScanBackward);
}

void StageFinder::add(const Operation& operation, std::span<Launch> launches, bool is_fused) {
  const Launch* last = nullptr;
  for (Launch& launch : launches) {
    const bool sums_splits = runs_kernel(launch, KernelId::SumSplits);
    if (sums_splits && !is_fused) launch.frequency = Frequency::after_tiles;
    if (launch.frequency != Frequency::each_tile) continue;
    if (last == nullptr) {
      launch.joins_stage = !stage_.empty() && !takes_whole_block(launch) &&
                           std::ranges::none_of(stage_, [&](const Operation* other) {
                             return (operation.accumulates && other->has_effect()) ||
                                    overlap(operation.outputs, other->inputs) ||
                                    overlap(operation.outputs, other->outputs) ||
                                    overlap(operation.inputs, other->outputs);
                           });
    } else if (sums_splits) {
      launch.joins_stage = runs_kernel(*last, KernelId::SumSplits);
    }
    if (!launch.joins_stage) stage_.clear();
    if (!takes_whole_block(launch)) stage_.push_back(&operation);
    last = &launch;
  }
}

bool StageFinder::overlap(const List<ValueId>& some, const List<ValueId>& others) const {
  for (const ValueId one : some) {
    for (const ValueId other : others) {
      const Features a = memory_.at(one);
      const Features b = memory_.at(other);
      if (a.first < b.first + b.size && b.first < a.first + a.size &&
          graph_.values[one].is_mask == graph_.values[other].is_mask) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace kinglet::detail
