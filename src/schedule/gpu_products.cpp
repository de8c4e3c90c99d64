#include "src/schedule/gpu_products.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace kinglet::detail {
namespace kernels {
#include "kernels/gpu/layouts.h"
}  // namespace kernels

namespace {

// Of `count` offsets, every `step`th in the tables from `first` on; or 0 unless they go evenly from
// `start` on.
int stride_of(const Schedule& schedule, int first, int count, int step, int start = 0) {
  const int* const offsets = schedule.tables.data() + first;
  const int stride = count > 1 ? offsets[step] - start : 1;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    if (offsets[i * step] != start + i * stride) return 0;
  }
  return stride;
}

bool takes_all_terms(const Schedule& schedule, const kernels::Product& product, Features terms) {
  for (std::ptrdiff_t position = 0; position < product.positions; ++position) {
    const int* const visit = schedule.tables.data() + product.visits + 4 * position;
    if (visit[1] != terms.first || visit[2] != terms.first + terms.size) return false;
  }
  return true;
}

// How many neighbouring terms of an irregular table lie evenly apart, as a row of a filter does, or
// a tap's channels in a transpose. That must divide `unit`, of which every run is a multiple.
int find_stretch(const Schedule& schedule, kernels::ProductLayout& layout, int unit) {
  const auto offset = [&](int term) {
    return schedule.tables[std::size_t(layout.first_term) + 2 * std::size_t(term) + 1];
  };
  for (const int stretch : {4, 3, 5}) {
    if (layout.term_stride != 0 || unit % stretch != 0) continue;
    const int stride = offset(1) - offset(0);
    bool is_even = true;
    for (int term = 0; is_even && term < layout.terms; ++term) {
      is_even = term % stretch == 0 || offset(term) - offset(term - 1) == stride;
    }
    if (!is_even) continue;
    layout.stretch_stride = stride;
    return stretch;
  }
  return 1;
}

// A thread's sums: rows by panels, or rows by columns.
struct WarpBlock {
  int rows = 0;
  int width = 0;
};

// The largest block that leaves enough warps, or else the smallest that has three multiply-adds
// for each load.
WarpBlock choose_product_block(const kernels::ProductLayout& layout, int panels, int most_sums) {
  const int rows = layout.product.blocks.rows;
  WarpBlock chosen;
  for (const WarpBlock most : {WarpBlock{16, 4}, {8, 4}, {16, 2}, {8, 2}, {24, 1}, {16, 1}}) {
    if (panels % most.width != 0 || most.rows * most.width > most_sums) continue;
    const int blocks = divide_up(rows, most.rows);
    const WarpBlock block{divide_up(rows, blocks), most.width};
    const int loads = divide_up(block.rows, 4) + block.width + (layout.term_stride == 0 ? 1 : 0);
    if (chosen.rows > 0 &&
        (3 * loads > block.rows * block.width || (panels > 1 && most.width == 1)))
      continue;
    chosen = block;
    const double items = 1.0 * blocks * layout.groups * layout.product.positions * panels;
    if (items / block.width >= Machine::wanted_warps) break;
  }
  return chosen;
}

// Products with the same weights, as in the streams of a derivative, are packed once.
int pack_for_warps(Emitter& to, kernels::ProductLayout layout) {
  const std::vector<int>& tables = to.schedule().tables;
  const auto packing_of = [&](const kernels::ProductLayout& of) {
    const WeightRows from = of.product.weights;
    std::vector key{from.first,       from.group_stride,      from.row_stride,
                    of.groups,        of.product.blocks.rows, of.block_rows,
                    of.product.biases};
    for (int term = 0; term < of.terms; ++term)
      key.push_back(tables[std::size_t(of.first_term) + 2 * std::size_t(term)]);
    return key;
  };
  for (const Launch& launch : to.schedule().launches) {
    if (launch.frequency != Frequency::before_tiles) continue;
    kernels::ProductLayout earlier{};
    std::memcpy(&earlier, std::get<KernelCall>(launch.call).arguments.data(), sizeof(earlier));
    if (earlier.product.weights.first == layout.product.weights.first &&
        packing_of(earlier) == packing_of(layout)) {
      return earlier.packed;
    }
  }
  const int height = divide_up(layout.block_rows, 4) * 4;
  const int terms = layout.terms + (layout.product.biases < 0 ? 0 : 1);
  layout.packed = to.take_packed(1LL * layout.groups * layout.blocks * terms * height);
  const int count = to.schedule().packed_values - layout.packed;
  to.launch_on_gpu("PackForWarps", layout,
                   {divide_up(count, kernels::packed_per_lane * to.machine().lanes), 1, 1});
  to.schedule().launches.back().frequency = Frequency::before_tiles;
  return layout.packed;
}

// The block that is done soonest, if `warps` run at once.
WarpBlock choose_gradient_block(int rows, int fan_in, double copies, int warps, int most_sums) {
  constexpr int load_cost = 6;  // in multiply-adds
  WarpBlock best;
  double least = std::numeric_limits<double>::infinity();
  for (const int columns : {4, 8}) {
    for (int height = 8 / columns; height <= 8 && height * columns <= most_sums;
         height += 8 / columns) {
      const double items = copies * divide_up(rows, 2 * height) * divide_up(fan_in, 2 * columns);
      const double time =
          std::max<double>(items, warps) * (4 * height * columns + load_cost * (height + columns));
      if (time >= least) continue;
      best = {height, columns};
      least = time;
    }
  }
  return best;
}

}  // namespace

void launch_warp_product(Emitter& to, const op::Linear& linear, const kernels::Product& product,
                         Features terms) {
  constexpr int least_terms = 32;        // of a split
  constexpr int least_saved_terms = 96;  // which take as long as the launch that adds the splits
  const Schedule& schedule = to.schedule();
  kernels::ProductLayout layout{};
  layout.product = product;
  layout.groups = linear.groups;
  layout.first_term = terms.first;
  layout.terms = terms.size / 2;
  layout.takes_all_terms = takes_all_terms(schedule, product, terms) ? 1 : 0;
  layout.term_stride = stride_of(schedule, terms.first + 1, layout.terms, 2);
  const int tap_terms = linear.output.channels / linear.groups;  // of a transpose
  const int stretch =
      find_stretch(schedule, layout, layout.takes_all_terms != 0 ? layout.terms : tap_terms);

  // A light product keeps to one panel, so that it can share a launch with its neighbours.
  const bool per_panel = schedule.is_fused || linear.flops() <= Machine::most_light_work;
  const int panels = per_panel ? 1 : schedule.tile_panels;
  const WarpBlock block = choose_product_block(layout, panels, 256 / to.machine().real_bytes);
  layout.block_rows = block.rows;
  layout.blocks = divide_up(product.blocks.rows, block.rows);
  Item grid{layout.blocks, product.positions * (panels / block.width), layout.groups};
  const double items = 1.0 * grid.x * grid.y * grid.z;
  const int wanted = per_panel ? 1 : static_cast<int>(Machine::wanted_warps / items);
  layout.splits = std::max(1, std::min(wanted, layout.terms / least_terms));
  if (layout.terms - layout.terms / layout.splits < least_saved_terms) layout.splits = 1;
  layout.packed = pack_for_warps(to, layout);
  grid.z *= layout.splits;

  const int features = layout.groups * product.blocks.rows * product.positions;
  if (layout.splits > 1) to.start_scratch(panels * layout.splits * features * to.machine().lanes);
  const std::string name = fmt::format("WarpProduct<{}, {}, {}>", block.rows, block.width, stretch);
  to.launch_on_gpu(name, layout, grid, linear.flops()).per_panel = per_panel;
  if (layout.splits == 1) return;
  to.launch_on_gpu("SumWarpProducts", layout,
                   {divide_up(features, kernels::split_features_per_item), panels, 1});
}

void use_warp_scan(Emitter& to, kernels::FrameProducts products) {
  const Schedule& schedule = to.schedule();
  const std::size_t scan = schedule.launches.size() - 1;
  const auto table = [&](int index) { return schedule.tables[static_cast<std::size_t>(index)]; };
  const int height =
      std::min(96 / to.machine().real_bytes,
               divide_up(table(products.first + kernels::product_row_count), Machine::panel_warps));
  std::array<kernels::FrameLayout, kernels::most_frame_products> layouts{};
  kernels::FrameLayout* layout = layouts.data();
  for (int at = products.first; at < products.end; at += kernels::product_entries, ++layout) {
    layout->target = table(at + kernels::product_target);
    kernels::ProductLayout* factor = layout->factors;
    for (int entry = table(at + kernels::product_factors);
         entry < table(at + kernels::product_factors_end);
         entry += kernels::factor_entries, ++factor) {
      kernels::Product& product = factor->product;
      product.blocks.rows = table(at + kernels::product_row_count);
      product.weights = {table(entry + kernels::factor_weights), 0,
                         table(entry + kernels::factor_row_stride), 0};
      product.biases = table(entry + kernels::factor_biases);
      factor->block_rows = height;
      factor->blocks = divide_up(product.blocks.rows, height);
      factor->groups = 1;
      factor->first_term = table(entry + kernels::factor_terms);
      factor->terms = (table(entry + kernels::factor_terms_end) - factor->first_term) / 2;
      const int start = table(factor->first_term + 1);
      factor->term_stride = stride_of(schedule, factor->first_term + 1, factor->terms, 2, start);
      if (factor->term_stride != 0) product.source = start / to.machine().lanes;
      factor->packed = pack_for_warps(to, *factor);
    }
  }
  auto& call = std::get<KernelCall>(to.schedule().launches[scan].call);
  call.gpu_kernel =
      fmt::format("WarpScan<{}, {}>", kernel_names[static_cast<std::size_t>(call.kernel)], height);
  const auto fields = std::bit_cast<std::array<int, sizeof(layouts) / sizeof(int)>>(layouts);
  call.arguments.insert(call.arguments.end(), fields.begin(), fields.end());
}

kernels::Splits launch_warp_weight_sums(Emitter& to, const op::Linear& linear,
                                        const kernels::WeightSums& sums, int term_count,
                                        bool in_scratch) {
  constexpr int least_terms = 8;   // or a split is not worth its own sums
  constexpr int most_terms = 256;  // for accuracy
  constexpr int most_splits = 256;
  const bool is_fused = to.schedule().is_fused;
  const int most_scratch = is_fused ? 1 << 17 : 1 << 24;
  const int warps = is_fused ? Machine::panel_warps : Machine::wanted_warps;
  const int rows = sums.channels / linear.groups;
  const int parameter_count = linear.parameter_count();
  const int allowed = std::max(1, std::min({divide_up(term_count, least_terms), most_splits,
                                            most_scratch / parameter_count}));
  const WarpBlock block =
      choose_gradient_block(rows, sums.fan_in, 1.0 * linear.groups * allowed, warps,
                            (is_fused ? 128 : 256) / to.machine().real_bytes);
  Item grid{divide_up(sums.fan_in, 2 * block.width), divide_up(rows, 2 * block.rows),
            linear.groups};

  // Twice the warps, since the splits of a tile that is not full may have no terms.
  const int wanted = std::max(divide_up(is_fused ? warps : 2 * warps, grid.x * grid.y * grid.z),
                              divide_up(term_count, most_terms));
  const int terms_each = divide_up(term_count, std::min(wanted, allowed));
  const int count = divide_up(term_count, terms_each);
  const kernels::Splits splits{count, terms_each, count > 1 ? parameter_count : 0,
                               in_scratch || count > 1 ? 1 : 0};
  grid.z *= count;
  if (splits.in_scratch != 0) to.start_scratch(count * parameter_count);
  const kernels::WeightSumLayout layout{sums, splits, rows,
                                        stride_of(to.schedule(), sums.columns, sums.fan_in, 1)};
  to.launch_on_gpu(fmt::format("WarpWeightGradient<{}, {}>", block.rows, block.width), layout, grid,
                   linear.flops());
  if (linear.has_bias) {
    to.launch(kernels::BiasGradient{sums, splits},
              {divide_up(sums.channels, gradient_columns), 1, count});
    to.schedule().launches.back().joins_stage = true;
  }
  return splits;
}

}  // namespace kinglet::detail
