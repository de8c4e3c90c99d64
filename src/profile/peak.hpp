#pragma once

#include "src/runtime/cpu/instruction_set.hpp"

// What the processor can do at best. Each is the best of some short runs, and takes milliseconds.
namespace kinglet::detail {

// Operations a second in a loop of independent multiply-adds, on `threads` threads at once.
template <class T = float>
double measure_peak(InstructionSet set, int threads);

// Bytes a second, read and written, that one thread copies within its L1 cache.
double measure_copy_rate(InstructionSet set);

}  // namespace kinglet::detail
