#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "src/runtime/update_rule.hpp"
#include "src/schedule/schedule.hpp"

// The batches that a BatchNorm can train on.
namespace kinglet::detail {

// Why a batch of one sample cannot be trained on; empty if it can.
std::string why_one_sample_fails(const Plan& plan, std::span<const ParameterRange> ranges);

// Throws unless a schedule that needs the whole batch in one tile can take one of this size.
void check_whole_batch(const Plan& plan, std::span<const ParameterRange> ranges,
                       const Schedule& schedule, int panel_width, std::size_t samples);

}  // namespace kinglet::detail
