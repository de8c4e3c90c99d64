#include "src/schedule/linear.hpp"

#include <algorithm>

#include "src/schedule/positions.hpp"

namespace kinglet::detail {
namespace {

// Each block of rows reads the same source again, so an item covers what a cache holds of that:
// more in Dense, where only panels reuse the weights. A GPU wants the most items.
void choose_item_size(const Machine& machine, kernels::Product& product) {
  const double cached_bytes = machine.l2_bytes() * (product.positions == 1 ? 0.41 : 0.125);
  const double panel_bytes =
      1.0 * product.source_group_stride * machine.panel_width() * machine.real_bytes;
  const double panels = machine.is_gpu ? 0 : cached_bytes / panel_bytes;
  product.panels_each = std::max(1, static_cast<int>(panels));
  product.positions_each = std::max(1, static_cast<int>(std::min(1.0, panels) * product.positions));
}

// Every position takes all terms, as one run.
int add_forward_visits(Scheduler& scheduler, const LinearOperation& linear, Value input) {
  std::vector<int> terms;
  int weight = 0;
  for (const int column : weight_columns(linear, input, scheduler.machine())) {
    append(terms, {weight++, column});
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

}  // namespace

RowCut cut_rows(int rows, int full_height, int short_height) {
  const auto cut_with = [&](int full_blocks) {
    const int short_blocks = divide_up(std::max(0, rows - full_blocks * full_height), short_height);
    return RowCut{{rows, full_blocks},
                  full_blocks + short_blocks,
                  full_blocks * full_height + short_blocks * short_height};
  };
  const RowCut best = cut_with(rows / full_height);
  const RowCut one_more = cut_with(rows / full_height + 1);
  if (one_more.computed_rows <= best.computed_rows) return one_more;
  if (rows < full_height) return best;
  const RowCut one_fewer = cut_with(rows / full_height - 1);
  return one_fewer.computed_rows < best.computed_rows ? one_fewer : best;
}

std::vector<int> weight_columns(const LinearOperation& linear, Value input,
                                const Machine& machine) {
  const Window& window = linear.window;
  std::vector<int> columns;
  for (int channel = 0; channel < linear.input.channels / linear.groups; ++channel) {
    for (int tap = 0; tap < window.kernel.area(); ++tap) {
      const int feature = channel * input.pitch(linear.input) +
                          position_of(reach_of(window, tap), linear.input.plane);
      columns.push_back(feature * machine.panel_width());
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

void launch_product(Scheduler& scheduler, const LinearOperation& linear, kernels::Product product,
                    RowCut cut, Value target, Image image) {
  product.output = target.gated_output();
  product.blocks = cut.blocks;
  product.pitch = target.pitch(image);
  product.positions = image.plane.area();
  choose_item_size(scheduler.machine(), product);
  const Item grid{cut.count, divide_up(product.positions, product.positions_each), linear.groups};
  scheduler.launch(product, grid, target.gate, flops_of(linear));
}

void lower(Scheduler& scheduler, const LinearOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(operation.output);

  kernels::Product forward{};
  forward.source = input.first;
  forward.source_group_stride = input.size / operation.groups;
  forward.weights = weight_rows(operation, operation.fan_in());
  forward.biases = operation.has_bias ? operation.parameters + operation.weight_count() : -1;
  forward.visits = add_forward_visits(scheduler, operation, input);
  const RowCut cut = cut_rows(operation.output.channels / operation.groups,
                              scheduler.machine().product_rows, short_product_rows);
  launch_product(scheduler, operation, forward, cut, output, operation.output);
  if (!scheduler.training()) return;

  const auto launch_input_gradient = plan_input_gradient(scheduler, operation, input, output);
  scheduler.on_backward([=, &scheduler] {
    scheduler.for_parameters(
        [&] { launch_parameter_gradient(scheduler, operation, input, output); });
    launch_input_gradient();
  });
  scheduler.note_parameters();
}

}  // namespace kinglet::detail
