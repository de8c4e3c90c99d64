#pragma once

#include "src/cpu/instruction_set.hpp"

namespace kinglet::detail {

// Float operations a second in a loop of independent multiply-adds, on `threads` threads at once.
// It is the best of some short runs, and takes a few milliseconds.
double measure_peak(InstructionSet set, int threads);

}  // namespace kinglet::detail
