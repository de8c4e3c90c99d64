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

// For each weight of a row, where the value that it multiplies stands in a panel, counted from the
// window's corner.
std::vector<int> weight_columns(const LinearOperation& linear, Value input, const Machine& machine);

// The feature at the corner of an output position's window.
int window_corner(const LinearOperation& linear, int position);

// For each sample, in each of the three passes.
double flops_of(const LinearOperation& linear);

// Of the weights as they stand among the parameters.
inline WeightRows weight_rows(const LinearOperation& linear, int row_stride) {
  return {linear.parameters, linear.weight_count() / linear.groups, row_stride, 0};
}

// Completes a Product that has its source, weights, biases and visits, and that writes `image`.
void launch_product(Scheduler& scheduler, const LinearOperation& linear, kernels::Product product,
                    RowCut cut, Value target, Image image);

void launch_parameter_gradient(Scheduler& scheduler, const LinearOperation& linear, Value source,
                               Value output_gradient);

// Takes the memory that the input gradient needs, and returns what launches it.
std::function<void()> plan_input_gradient(Scheduler& scheduler, const LinearOperation& linear,
                                          Value input, Value output);

}  // namespace kinglet::detail
