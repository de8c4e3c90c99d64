#pragma once

#include <kinglet/detail/graph/primitives.hpp>

// How the kernels for a batch lay out what a Scan computes: a frame of features for each step.
namespace kinglet::detail {

// A frame's size is odd, which spreads the same feature of many steps over a cache's sets.
// The sums of the gates. A Gru has four too: what x adds to n, and what h does, stay apart.
constexpr int gate_frame(const op::Scan& scan) { return 4 * scan.hidden + 1; }
// A step's input, and the state before it.
constexpr int state_frame(const op::Scan& scan) { return (scan.inputs + scan.state_size()) | 1; }

}  // namespace kinglet::detail
