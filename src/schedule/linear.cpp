#include "src/schedule/linear.hpp"

#include <algorithm>

#include "src/graph/positions.hpp"
#include "src/schedule/gpu_products.hpp"

namespace kinglet::detail {
namespace {

// An item covers as much of the source as a cache holds.
void choose_item_size(const Machine& machine, kernels::Product& product) {
  const double cached_bytes = machine.reread_source_bytes(product.positions == 1);
  const double panel_bytes = 1.0 * product.source_group_stride * machine.feature_bytes();
  const double panels = cached_bytes / panel_bytes;
  product.panels_each = std::max(1, static_cast<int>(panels));
  product.positions_each = std::max(1, static_cast<int>(std::min(1.0, panels) * product.positions));
}

std::vector<int> forward_terms(const Emitter& to, const op::Linear& linear, Features input) {
  std::vector<int> terms;
  int weight = 0;
  for (const int column : weight_columns(linear, input, to.machine())) {
    append(terms, {weight++, column});
  }
  return terms;
}

// Every position takes all terms, as one run.
int add_forward_visits(Emitter& to, const op::Linear& linear, Features terms) {
  std::vector<int> visits;
  for (int position = 0; position < linear.output.plane.area(); ++position) {
    append(visits, {window_corner(linear, position) * to.machine().panel_width(), terms.first,
                    terms.first + terms.size, -1});
  }
  return to.add_table(visits);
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

std::vector<int> weight_columns(const op::Linear& linear, Features input, const Machine& machine) {
  const Window& window = linear.window;
  std::vector<int> columns;
  for (int channel = 0; channel < linear.input.channels / linear.groups; ++channel) {
    for (int tap = 0; tap < window.kernel.area(); ++tap) {
      const int feature = channel * input.pitch(linear.input.channels) +
                          position_of(reach_of(window, tap), linear.input.plane);
      columns.push_back(feature * machine.panel_width());
    }
  }
  return columns;
}

int window_corner(const op::Linear& linear, int position) {
  return position_of(place_of(position, linear.output.plane) * linear.window.stride,
                     linear.input.plane);
}

void launch_product(Emitter& to, const op::Linear& linear, kernels::Product product, RowCut cut,
                    Image image, Features terms) {
  product.output = to.result();
  product.blocks = cut.blocks;
  product.pitch = to.output().pitch(image.channels);
  product.group_pitch = to.output().pitch(linear.groups);
  product.positions = image.plane.area();
  product.source = to.input().first;
  product.source_group_stride = to.input().size / linear.groups;
  if (to.machine().is_gpu) {
    launch_warp_product(to, linear, product, terms);
    return;
  }
  choose_item_size(to.machine(), product);
  const Item grid{cut.count, divide_up(product.positions, product.positions_each), linear.groups};
  to.launch(product, grid, linear.flops());
}

void emit(Emitter& to, const op::Linear& linear) {
  kernels::Product product{};
  product.weights = weight_rows(linear, linear.fan_in());
  product.biases = linear.has_bias ? linear.parameters + linear.weight_count() : -1;
  const Features terms = add_terms(to, forward_terms(to, linear, to.input()));
  product.visits = add_forward_visits(to, linear, terms);
  const RowCut cut = cut_rows(linear.output.channels / linear.groups, to.machine().product_rows,
                              short_product_rows);
  launch_product(to, linear, product, cut, linear.output, terms);
}

}  // namespace kinglet::detail
