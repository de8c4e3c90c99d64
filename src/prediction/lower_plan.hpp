#pragma once

#include <cstddef>
#include <kinglet/detail/sample/steps.hpp>

#include "src/graph/plan.hpp"
#include "src/runtime/cpu/instruction_set.hpp"

namespace kinglet::detail {

// For one sample or a stream: `widest`, unless a narrower set runs this network faster.
InstructionSet fastest_set(const Plan& plan, InstructionSet widest, std::size_t bytes_per_value,
                           bool streams);

// `graph` is a copy of the plan's, which it changes. Throws if a stream cannot run the network.
sample::Steps lower_plan(const Plan& plan, Graph& graph, int lanes, bool streams);

}  // namespace kinglet::detail
