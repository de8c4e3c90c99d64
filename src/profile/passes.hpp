#pragma once

#include <cstddef>
#include <functional>
#include <kinglet/detail/measurement.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/profile/workload.hpp"
#include "src/runtime/cpu/launch_timer.hpp"

// A step, cut into each layer's passes.
namespace kinglet::detail {

std::string_view name_of(StepStage stage);

using PartFilter = std::function<bool(const StepPart&)>;
PartFilter in_pass(StepStage stage, int layer = 0);

// Some parts of a step, which are timed as one. Its stage and layer are those of the first.
struct PartGroup {
  StepStage stage = StepStage::layout;
  int layer = 0;
  std::vector<std::size_t> parts = {};
  std::string kernels = {};
  double flops = 0;  // for each sample

  [[nodiscard]] double sum_of(std::span<const double> part_seconds) const;
};

PartGroup group_of(std::span<const StepPart> parts, const PartFilter& filter);

// A group for each pass of each layer, in the order in which they begin.
std::vector<PartGroup> passes_of(std::span<const StepPart> parts);

// What a pass has to read and write. Whatever else its kernels move is their cost, not their work.
double values_moved(const Plan& plan, const LossPlan& loss, const UpdateRule& rule, StepStage stage,
                    int layer, std::size_t samples);

struct PassOptions {
  // Either over the whole batch, with the caches as a step leaves them, or alone on one tile.
  bool in_step = false;
  bool first_input_gradient = true;
  double values_per_sample = 0;  // in place of values_moved
};

// The parts that the filter picks, on one thread and on random data.
template <class T>
Subject pass_subject(const Workload& workload, InstructionSet set, const PartFilter& filter,
                     PassOptions options = {});

}  // namespace kinglet::detail
