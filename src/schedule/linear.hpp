#pragma once

#include <initializer_list>
#include <vector>

#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {

inline void append(std::vector<int>& table, std::initializer_list<int> entries) {
  for (const int entry : entries) table.push_back(entry);
}

// Rows cut into blocks, and the count of those.
struct RowCut {
  RowBlocks blocks;
  int count;
  int computed_rows;  // a short block costs as much as if all its rows were real
};

// The cut that computes the fewest rows: 32 is 6 + 6 + 6 + 6 + 4 + 4, rather than five 6s and a 2.
RowCut cut_rows(int rows, int full_height, int short_height);

// For each weight of a row, the feature it multiplies, counted from the window's corner.
std::vector<int> weight_columns(const LinearOperation& linear);

// The feature at the corner of an output position's window.
int window_corner(const LinearOperation& linear, int position);

// For each sample, in each of the three passes.
double flops_of(const LinearOperation& linear);

void launch_parameter_gradient(Scheduler& scheduler, const LinearOperation& linear, int source,
                               int output_gradient);

}  // namespace kinglet::detail
