#pragma once

#include "src/schedule/emitter.hpp"

// The launches of kernels/gpu/ that stand for a Product, a Scan and a WeightGradient.
namespace kinglet::detail {

// `terms` is the table from which the product's visits take their runs.
void launch_warp_product(Emitter& to, const op::Linear& linear, const kernels::Product& product,
                         Features terms);

// Turns the last launch, of a Scan with these products, into a WarpScan.
void use_warp_scan(Emitter& to, kernels::FrameProducts products);

// As launch_weight_sums.
kernels::Splits launch_warp_weight_sums(Emitter& to, const op::Linear& linear,
                                        const kernels::WeightSums& sums, int term_count,
                                        bool in_scratch);

}  // namespace kinglet::detail
