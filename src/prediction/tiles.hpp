#pragma once

#include <cstddef>
#include <functional>

#include "src/graph/plan.hpp"
#include "src/runtime/cpu/instruction_set.hpp"

namespace kinglet::detail {

// Predicts the first of many samples with one in each lane, and returns how many it took. It
// allocates nothing, and a copy has memory of its own.
template <class T>
using Tiles = std::function<std::size_t(const T* stored, const T* x, T* y, std::size_t samples)>;

// Empty where tiles would not pay. They run on the trainer's kernels, so kinglet::inference has
// another definition, in src/inference/, whose result is always empty.
template <class T>
Tiles<T> make_tiles(const Plan& plan, InstructionSet set);

}  // namespace kinglet::detail
