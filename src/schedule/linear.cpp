#include "src/schedule/linear.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "src/schedule/positions.hpp"

namespace kinglet::detail {
namespace {

// Each block of rows reads the same source again, so an item covers what a cache holds of that. A
// GPU wants the most items.
void choose_item_size(const Machine& machine, kernels::Product& product) {
  constexpr double cached_bytes = 64 << 10;
  const double panel_bytes =
      1.0 * product.source_group_stride * machine.panel_width() * machine.real_bytes;
  const double panels = machine.is_gpu ? 0 : cached_bytes / panel_bytes;
  product.panels_each = std::max(1, static_cast<int>(panels));
  product.positions_each = std::max(1, static_cast<int>(std::min(1.0, panels) * product.positions));
}

void launch_product(Scheduler& scheduler, const LinearOperation& linear, kernels::Product product,
                    int rows, FinishId finish) {
  const RowCut cut = cut_rows(rows, scheduler.machine().product_rows, short_product_rows);
  product.blocks = cut.blocks;
  product.weights = linear.parameters;
  product.weight_group_stride = linear.weight_count() / linear.groups;
  choose_item_size(scheduler.machine(), product);
  scheduler.launch(product,
                   {cut.count, divide_up(product.positions, product.positions_each), linear.groups},
                   finish, flops_of(linear));
}

// Every position takes all terms, as one run.
int add_forward_visits(Scheduler& scheduler, const LinearOperation& linear) {
  std::vector<int> terms;
  int weight = 0;
  for (const int column : weight_columns(linear)) {
    append(terms, {weight++, column * scheduler.machine().panel_width()});
  }
  const int first_term = scheduler.add_table(terms);
  const int end_term = scheduler.next_table();
  std::vector<int> visits;
  for (int position = 0; position < linear.output.plane.area(); ++position) {
    append(visits, {window_corner(linear, position) * scheduler.machine().panel_width(), first_term,
                    end_term, -1});
  }
  return scheduler.add_table(visits);
}

// An input at `place` meets a tap at `reach` in the output at (place - reach) / stride, if that
// divides and is inside. Terms are ordered by tap, and taps by reach % stride, so that the taps
// that one input meets form few runs.
int add_backward_visits(Scheduler& scheduler, const LinearOperation& linear) {
  const Window& window = linear.window;
  const Extent outputs = linear.output.plane;
  const int channels = linear.output.channels / linear.groups;
  const auto reach_of = [&](int tap) { return place_of(tap, window.kernel) * window.dilation; };
  std::vector<int> taps(static_cast<std::size_t>(window.kernel.area()));
  std::iota(taps.begin(), taps.end(), 0);
  std::ranges::sort(taps, {}, [&](int tap) {
    return std::pair(position_of(reach_of(tap) % window.stride, window.stride), tap);
  });

  std::vector<int> terms;
  for (const int tap : taps) {
    const int shift = position_of(reach_of(tap) / window.stride, outputs);
    for (int channel = 0; channel < channels; ++channel) {
      append(terms, {channel * linear.fan_in() + tap,
                     (channel * outputs.area() - shift) * scheduler.machine().panel_width()});
    }
  }
  const int first_term = scheduler.add_table(terms);

  std::vector<int> visits;
  for (int position = 0; position < linear.input.plane.area(); ++position) {
    const Extent place = place_of(position, linear.input.plane);
    std::vector<int> runs;
    int end = first_term;
    for (const int tap : taps) {
      const int begin = std::exchange(end, end + 2 * channels);
      if (place % window.stride != reach_of(tap) % window.stride) continue;
      if (!is_inside(place / window.stride - reach_of(tap) / window.stride, outputs)) continue;
      if (runs.empty() || runs.back() != begin) append(runs, {begin, begin});
      runs.back() = end;
    }
    const int origin =
        position_of(place / window.stride, outputs) * scheduler.machine().panel_width();
    std::array run{origin, 0, 0, -1};
    for (; !runs.empty(); runs.resize(runs.size() - 2)) {
      run = {origin, runs[runs.size() - 2], runs.back(),
             run[2] == 0 ? -1 : scheduler.add_table(run)};
    }
    visits.insert(visits.end(), run.begin(), run.end());
  }
  return scheduler.add_table(visits);
}

}  // namespace

RowCut cut_rows(int rows, int full_height, int short_height) {
  const auto cut_with = [&](int full_blocks) {
    const int short_blocks = divide_up(rows - full_blocks * full_height, short_height);
    return RowCut{{rows, full_blocks},
                  full_blocks + short_blocks,
                  full_blocks * full_height + short_blocks * short_height};
  };
  const RowCut most = cut_with(rows / full_height);
  if (most.blocks.full_blocks == 0) return most;
  const RowCut one_fewer = cut_with(most.blocks.full_blocks - 1);
  return one_fewer.computed_rows < most.computed_rows ? one_fewer : most;
}

std::vector<int> weight_columns(const LinearOperation& linear) {
  const Window& window = linear.window;
  std::vector<int> columns;
  for (int channel = 0; channel < linear.input.channels / linear.groups; ++channel) {
    for (int tap = 0; tap < window.kernel.area(); ++tap) {
      const Extent reach = place_of(tap, window.kernel) * window.dilation;
      columns.push_back(channel * linear.input.plane.area() +
                        position_of(reach, linear.input.plane));
    }
  }
  return columns;
}

int window_corner(const LinearOperation& linear, int position) {
  return position_of(place_of(position, linear.output.plane) * linear.window.stride,
                     linear.input.plane);
}

double flops_of(const LinearOperation& linear) {
  return 2.0 * linear.weight_count() * linear.output.plane.area();
}

void lower(Scheduler& scheduler, const LinearOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(operation.output.size());

  kernels::Product forward{};
  forward.output = output.output();
  forward.positions = operation.output.plane.area();
  forward.source = input.first;
  forward.source_group_stride = input.size / operation.groups;
  forward.weight_row_stride = operation.fan_in();
  forward.biases = operation.has_bias ? operation.parameters + operation.weight_count() : -1;
  forward.visits = add_forward_visits(scheduler, operation);
  launch_product(scheduler, operation, forward, operation.output.channels / operation.groups,
                 FinishId::Plain);

  scheduler.on_backward([=, &scheduler] {
    scheduler.for_parameters(
        [&] { launch_parameter_gradient(scheduler, operation, input.first, output.first); });
    kernels::Product backward{};
    backward.output = input.gated_output();
    backward.positions = operation.input.plane.area();
    backward.source = output.first;
    backward.source_group_stride = output.size / operation.groups;
    backward.weight_row_stride = operation.window.kernel.area();
    backward.biases = -1;
    backward.visits = add_backward_visits(scheduler, operation);
    launch_product(scheduler, operation, backward, operation.input.channels / operation.groups,
                   input.gate);
  });
  scheduler.note_parameters();
}

}  // namespace kinglet::detail
