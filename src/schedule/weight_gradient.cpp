#include <algorithm>

#include "src/schedule/gpu_products.hpp"
#include "src/schedule/linear.hpp"

namespace kinglet::detail {
namespace {

// For each panel of a tile and each position: its offsets in the output gradient and the source.
// Further pairs of operands count as further positions.
std::vector<int> terms_of(Emitter& to, const op::Linear& linear, int pairs = 1) {
  const int width = to.machine().panel_width();
  const auto distance = [&](int pair, int side) {
    return pair == 0 ? 0 : to.input(2 * pair + side).first - to.input(side).first;
  };
  std::vector<int> terms;
  for (int panel = 0; panel < to.schedule().tile_panels; ++panel) {
    const int start = panel * to.schedule().panel_values;
    for (int pair = 0; pair < pairs; ++pair) {
      for (int position = 0; position < linear.output.plane.area(); ++position) {
        append(terms, {start + (distance(pair, 1) + position) * width,
                       start + (distance(pair, 0) + window_corner(linear, position)) * width});
      }
    }
  }
  return terms;
}

// Few enough terms that a block's operands stay in L1, in splits of equal length. Threads that
// share a layer with few weights take a split each.
kernels::Splits choose_cpu_splits(const Machine& machine, int term_count, int parameter_count) {
  constexpr long long most_scratch = 1 << 19;
  const int most_terms = Machine::split_bytes / machine.feature_bytes();
  const int count = divide_up(term_count, most_terms);
  const bool has_own_sums =
      machine.shares_tiles && count > 1 && 1LL * count * parameter_count <= most_scratch;
  return {count, divide_up(term_count, count), has_own_sums ? parameter_count : 0, 0};
}

// How many columns go to the transposing kernel, which takes a panel's width of them at a time.
// Costs are the multiply-adds that could have been done in the same time.
int transposed_columns(const Machine& machine, int rows, int fan_in, int term_count) {
  constexpr double lane_sum_cost = 4;   // for each weight
  constexpr double transpose_cost = 4;  // for each vector
  constexpr int most_depth = 512;       // samples times positions, which the scratch has to hold
  const int width = machine.panel_width();
  if (1LL * term_count * width > most_depth) return 0;
  const double steps = term_count * machine.vectors;
  const double summed_column =
      cut_rows(rows, machine.gradient_rows, short_gradient_rows).computed_rows *
      (steps + lane_sum_cost);
  const double transposed_column =
      (cut_rows(rows, machine.product_rows, short_product_rows).computed_rows + transpose_cost) *
      steps;
  if (transposed_column >= summed_column) return 0;
  const int rest = fan_in % width;
  const int summed_rest = divide_up(rest, gradient_columns) * gradient_columns;
  return transposed_column * width < summed_column * summed_rest ? fan_in : fan_in - rest;
}

void launch_transposed(Emitter& to, const op::Linear& linear, const kernels::WeightSums& sums,
                       const std::vector<int>& terms, int columns) {
  const int width = to.machine().panel_width();
  std::vector<int> sample_terms;
  int scratch = 0;
  for (std::size_t term = 0; term < terms.size(); term += 2) {
    for (int sample = 0; sample < width; ++sample, scratch += width) {
      append(sample_terms, {terms[term] + sample, scratch});
    }
  }
  int& own_scratch = to.schedule().own_scratch_values;
  own_scratch = std::max(own_scratch, scratch);
  const RowCut cut = cut_rows(linear.output.channels / linear.groups, to.machine().product_rows,
                              short_product_rows);
  const int cached_bytes = to.machine().reread_gradient_bytes();
  const int row_bytes = scratch / width * to.machine().real_bytes;
  const int runs = divide_up(cut.computed_rows, cached_bytes / row_bytes);
  const int blocks_each = divide_up(cut.count, runs);
  const kernels::TransposedWeightGradient kernel{sums, cut.blocks, cut.count, blocks_each,
                                                 to.add_table(sample_terms)};
  const Item grid{divide_up(columns, width), divide_up(cut.count, blocks_each), linear.groups};
  const double flops = linear.flops() / sums.fan_in * columns;
  to.launch(kernel, grid, flops).own_scratch = true;
}

}  // namespace

void emit(Emitter& to, const op::WeightSum& sum) {
  const op::Linear& linear = sum.linear;
  const Features source = to.input(0);
  const Features output_gradient = to.input(1);
  const Machine& machine = to.machine();
  const int column_blocks = divide_up(linear.fan_in(), gradient_columns);
  std::vector<int> columns = weight_columns(linear, source, machine);
  columns.resize(std::size_t(column_blocks) * gradient_columns);
  const int pairs = to.operation().inputs.size() / 2;
  const std::vector<int> terms = terms_of(to, linear, pairs);
  const kernels::WeightSums sums{.output_gradient = output_gradient.first,
                                 .positions = pairs * linear.output.plane.area(),
                                 .pitch = output_gradient.pitch(linear.output.channels),
                                 .group_pitch = output_gradient.pitch(linear.groups),
                                 .source = source.first,
                                 .source_group_stride = source.size / linear.groups,
                                 .weights = linear.parameters,
                                 .channels = linear.output.channels,
                                 .fan_in = linear.fan_in(),
                                 .columns = to.add_table(columns),
                                 .terms = to.add_table(terms)};
  const kernels::Splits splits = launch_weight_sums(to, linear, sums, terms, false);
  if (splits.in_scratch == 0) return;
  to.launch(kernels::SumSplits{splits, linear.parameters, splits.stride, 0, 0},
            {divide_up(splits.stride, machine.lanes), 1, 1});
}

kernels::Splits launch_weight_sums(Emitter& to, const op::Linear& linear,
                                   const kernels::WeightSums& sums, const std::vector<int>& terms,
                                   bool in_scratch) {
  const Machine& machine = to.machine();
  const int term_count = static_cast<int>(terms.size() / 2);
  if (machine.is_gpu) return launch_warp_weight_sums(to, linear, sums, term_count, in_scratch);
  const int channels = linear.output.channels;
  const int rows = channels / linear.groups;
  const int parameter_count = linear.parameter_count();
  const RowCut cut = cut_rows(rows, machine.gradient_rows, short_gradient_rows);
  kernels::Splits splits = choose_cpu_splits(machine, term_count, parameter_count);

  const int transposed =
      in_scratch ? 0 : transposed_columns(machine, rows, sums.fan_in, term_count);
  const int summed = sums.fan_in - transposed;
  if (transposed > 0) {
    splits.stride = 0;
    launch_transposed(to, linear, sums, terms, transposed);
  }
  splits.in_scratch = in_scratch || splits.stride != 0 ? 1 : 0;
  const Item serial_axes{0, 0, splits.stride == 0 && splits.count > 1 ? 1 : 0};
  // The biases are summed while their rows are in the cache.
  const bool takes_biases = linear.has_bias && summed > 0;
  if (summed > 0) {
    const int columns_each = gradient_columns * 16;
    const kernels::WeightGradient kernel{sums,       cut.blocks,   splits,
                                         transposed, columns_each, takes_biases ? 1 : 0};
    const Item grid{divide_up(summed, columns_each), cut.count, linear.groups * splits.count};
    const double flops = linear.flops() / sums.fan_in * summed;
    to.launch(kernel, grid, flops).serial_axes = serial_axes;
  }
  if (linear.has_bias && !takes_biases) {
    const Item grid{divide_up(channels, gradient_columns), 1, splits.count};
    to.launch(kernels::BiasGradient{sums, splits}, grid).serial_axes = serial_axes;
  }
  if (splits.in_scratch != 0)
    to.need_scratch(splits.stride == 0 ? parameter_count : splits.count * splits.stride);
  if (splits.stride == 0) splits.count = 1;
  return splits;
}

// As the bias gradient of a Conv with no inputs.
void launch_channel_sums(Emitter& to, Image image, int first_parameter) {
  const std::vector<int> terms = terms_of(to, {image, image, {}});
  kernels::WeightSums sums{};
  sums.output_gradient = to.input().first;
  sums.positions = image.plane.area();
  sums.pitch = to.input().pitch(image.channels);
  sums.weights = first_parameter;
  sums.channels = image.channels;
  sums.terms = to.add_table(terms);
  constexpr int most_terms = 256;  // for accuracy
  const int term_count = static_cast<int>(terms.size() / 2);
  // Splits that add to the same sums cannot run at once, as a GPU's would.
  const int terms_each = to.machine().is_gpu ? term_count : most_terms;
  const kernels::Splits splits{divide_up(term_count, terms_each), terms_each, 0, 0};
  const Item grid{divide_up(image.channels, gradient_columns), 1, splits.count};
  to.launch(kernels::BiasGradient{sums, splits}, grid).serial_axes = {0, 0, 1};
}

void emit(Emitter& to, const op::BatchSum& sum) {
  launch_channel_sums(to, {to.input().size, {}}, sum.first);
}

void emit(Emitter& to, const op::ZeroGradient& zeros) {
  to.launch(kernels::ClearGradient{zeros.first, zeros.count},
            {divide_up(zeros.count, to.machine().lanes), 1, 1});
}

}  // namespace kinglet::detail
