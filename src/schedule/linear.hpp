#pragma once

#include <vector>

#include "src/schedule/emitter.hpp"

namespace kinglet::detail {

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
std::vector<int> weight_columns(const op::Linear& linear, Features input, const Machine& machine);

// The feature at the corner of an output position's window.
int window_corner(const op::Linear& linear, int position);

// Of the weights as they stand among the parameters.
inline WeightRows weight_rows(const op::Linear& linear, int row_stride) {
  return {linear.parameters, linear.weight_count() / linear.groups, row_stride, 0};
}

// Where that table stands among the others.
inline Features add_terms(Emitter& to, const std::vector<int>& terms) {
  return {to.add_table(terms), static_cast<int>(terms.size())};
}

// Completes a Product that has its weights, biases and visits of `terms`, and that writes `image`.
void launch_product(Emitter& to, const op::Linear& linear, kernels::Product product, RowCut cut,
                    Image image, Features terms);

// Returns what a SumSplits has to add up, if the sums are left in the scratch, which may also be
// asked for. They stand as the parameters of `linear` would.
kernels::Splits launch_weight_sums(Emitter& to, const op::Linear& linear,
                                   const kernels::WeightSums& sums, const std::vector<int>& terms,
                                   bool in_scratch);

// Sums each channel of the first operand over positions and samples, into the gradient.
void launch_channel_sums(Emitter& to, Image image, int first_parameter);

// Whether the transpose runs as a ScatteredProduct, which has no epilogue.
bool scattering_pays(const Machine& machine, const op::Linear& linear);

}  // namespace kinglet::detail
