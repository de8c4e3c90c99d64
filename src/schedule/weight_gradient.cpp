#include <algorithm>

#include "src/schedule/linear.hpp"

namespace kinglet::detail {
namespace {

// For each panel of a tile and each position: its offsets in the output gradient and the source.
std::vector<int> terms_of(const Schedule& schedule, const LinearOperation& linear, int width) {
  std::vector<int> terms;
  for (int panel = 0; panel < schedule.tile_panels; ++panel) {
    const int start = panel * schedule.panel_values;
    for (int position = 0; position < linear.output.plane.area(); ++position) {
      append(terms, {start + position * width, start + window_corner(linear, position) * width});
    }
  }
  return terms;
}

// Few enough terms that a block's operands stay in L1, in splits of equal length.
kernels::Splits choose_cpu_splits(const Machine& machine, int term_count) {
  const int most_terms = 4096 / (machine.panel_width() * machine.real_bytes);
  const int count = divide_up(term_count, most_terms);
  return {count, divide_up(term_count, count), 0};
}

// Enough splits to fill a large GPU, unless they would be too short to be worth their own sums.
kernels::Splits choose_gpu_splits(int term_count, int items, int parameter_count) {
  constexpr int wanted_warps = 2048;
  constexpr int least_terms = 8;
  constexpr int most_terms = 256;  // for accuracy
  constexpr int most_splits = 256;
  constexpr int most_scratch = 1 << 24;
  const int wanted = std::max(divide_up(wanted_warps, items), divide_up(term_count, most_terms));
  const int allowed =
      std::min({divide_up(term_count, least_terms), most_splits, most_scratch / parameter_count});
  const int terms_each = divide_up(term_count, std::max(1, std::min(wanted, allowed)));
  const int count = divide_up(term_count, terms_each);
  return {count, terms_each, count > 1 ? parameter_count : 0};
}

// Compares the two kernels by the multiply-adds that they could have done in the time they take.
bool transposing_pays(const Machine& machine, int rows, int fan_in, int term_count) {
  constexpr double lane_sum_cost = 4;   // for each weight
  constexpr double transpose_cost = 4;  // for each vector
  constexpr int most_scratch_bytes = 32 << 10;
  const int width = machine.panel_width();
  if (1LL * term_count * width * width * machine.real_bytes > most_scratch_bytes) return false;
  const double steps = term_count * machine.vectors;
  const double summed = cut_rows(rows, machine.gradient_rows, short_gradient_rows).computed_rows *
                        (steps + lane_sum_cost) * divide_up(fan_in, gradient_columns) *
                        int{gradient_columns};
  const double transposed =
      (cut_rows(rows, machine.product_rows, short_product_rows).computed_rows + transpose_cost) *
      steps * divide_up(fan_in, width) * width;
  return transposed < summed;
}

void launch_transposed(Scheduler& scheduler, const LinearOperation& linear,
                       const kernels::WeightSums& sums, const std::vector<int>& terms) {
  const int width = scheduler.machine().panel_width();
  std::vector<int> sample_terms;
  int scratch = 0;
  for (std::size_t term = 0; term < terms.size(); term += 2) {
    for (int sample = 0; sample < width; ++sample, scratch += width) {
      append(sample_terms, {terms[term] + sample, scratch});
    }
  }
  scheduler.need_scratch(scratch);
  const RowCut cut = cut_rows(linear.output.channels / linear.groups,
                              scheduler.machine().product_rows, short_product_rows);
  scheduler.launch(kernels::TransposedWeightGradient{sums, cut.blocks, cut.count,
                                                     scheduler.add_table(sample_terms)},
                   {divide_up(sums.fan_in, width), 1, linear.groups}, FinishId::Plain,
                   flops_of(linear));
}

}  // namespace

void launch_parameter_gradient(Scheduler& scheduler, const LinearOperation& linear, int source,
                               int output_gradient) {
  const Machine& machine = scheduler.machine();
  std::vector<int> columns = weight_columns(linear);
  for (int& column : columns) column *= machine.panel_width();
  const std::vector<int> terms = terms_of(scheduler.schedule(), linear, machine.panel_width());
  const int term_count = static_cast<int>(terms.size() / 2);
  const kernels::WeightSums sums{.output_gradient = output_gradient,
                                 .positions = linear.output.plane.area(),
                                 .source = source,
                                 .source_group_stride = linear.input.size() / linear.groups,
                                 .weights = linear.parameters,
                                 .fan_in = linear.fan_in(),
                                 .columns = scheduler.add_table(columns),
                                 .terms = scheduler.add_table(terms)};
  const int channels = linear.output.channels;
  const int rows = channels / linear.groups;
  const int parameter_count = linear.weight_count() + (linear.has_bias ? channels : 0);
  const RowCut cut = cut_rows(rows, machine.gradient_rows, short_gradient_rows);
  const int column_blocks = divide_up(sums.fan_in, gradient_columns);
  const kernels::Splits splits =
      machine.is_gpu ? choose_gpu_splits(term_count, cut.count * column_blocks * linear.groups,
                                         parameter_count)
                     : choose_cpu_splits(machine, term_count);

  if (!machine.is_gpu && transposing_pays(machine, rows, sums.fan_in, term_count)) {
    launch_transposed(scheduler, linear, sums, terms);
  } else {
    scheduler.launch(kernels::WeightGradient{sums, cut.blocks, splits},
                     {cut.count, column_blocks, linear.groups * splits.count}, FinishId::Plain,
                     flops_of(linear));
  }
  if (linear.has_bias) {
    scheduler.launch(kernels::BiasGradient{sums, splits, channels},
                     {divide_up(channels, gradient_columns), 1, splits.count});
  }
  if (splits.stride != 0) {
    scheduler.need_scratch(splits.count * splits.stride);
    scheduler.launch(kernels::SumSplits{splits, linear.parameters},
                     {divide_up(parameter_count, machine.lanes), 1, 1});
  }
}

}  // namespace kinglet::detail
