#include <vector>

#include "src/schedule/gpu_products.hpp"
#include "src/schedule/linear.hpp"
#include "src/schedule/scan_products.hpp"

namespace kinglet::detail {
namespace {

// The tables that kernels/tile/frame_product.h describes.
void append_factor(Emitter& to, std::vector<int>& factors, const ScanFactor& factor,
                   const std::vector<int>& terms) {
  const int first = to.add_table(terms);
  append(factors, {factor.weights, factor.columns, factor.biases, first, to.next_table()});
}

void append_product(Emitter& to, std::vector<int>& products, int rows, int target,
                    const std::vector<int>& factors) {
  const int first = to.add_table(factors);
  append(products, {rows, target, first, to.next_table()});
}

// Down a column of the weights for x, whose source is 0, or for h; each with its sum's gradient.
std::vector<int> backward_terms(const Emitter& to, const op::Scan& scan, int source) {
  std::vector<int> terms;
  int weight = 0;
  for (const ScanProduct& product : products_of(scan)) {
    for (const ScanFactor& factor : product.factors) {
      for (int row = 0; factor.source == source && row < product.rows; ++row) {
        append(terms, {weight, (product.target + row) * to.machine().panel_width()});
        weight += factor.columns;
      }
    }
  }
  return terms;
}

kernels::Series series_of(const op::Scan& scan, Features features, int channels) {
  return {features.first + (scan.is_reversed ? scan.steps - 1 : 0), features.pitch(channels),
          scan.is_reversed ? -1 : 1};
}

kernels::Series result_of(const op::Scan& scan, Features features) {
  return scan.gives_last_step ? kernels::Series{features.first, 1, 0}
                              : series_of(scan, features, scan.hidden);
}

kernels::Recurrence recurrence_of(Emitter& to, const op::Scan& scan, Features gates,
                                  Features states, const std::vector<int>& products) {
  const Machine& machine = to.machine();
  const bool is_halved = machine.shares_tiles && machine.vectors >= 4;
  const int first = to.add_table(products);
  const int kept = states.size > state_frame(scan) ? 1 : 0;
  return {scan.cell == Cell::lstm ? 1 : 0,
          scan.inputs,
          scan.hidden,
          scan.steps,
          {gates.first, kept * gate_frame(scan)},
          {states.first, kept * state_frame(scan)},
          {first, to.next_table(), is_halved ? machine.vectors / 2 : machine.vectors}};
}

op::Linear over_time(const op::Scan& scan, int inputs, int outputs) {
  return {{inputs, {1, scan.steps}}, {outputs, {1, scan.steps}}, {}, 1, true, scan.input_weights()};
}

template <class Kernel>
void launch_scan(Emitter& to, const Kernel& kernel) {
  to.launch(kernel, {to.machine().vectors / kernel.scan.products.vectors, 1, 1},
            flops_of(to.operation()));
  if (to.machine().is_gpu) use_warp_scan(to, kernel.scan.products);
}

}  // namespace

void emit(Emitter& to, const op::Scan& scan) {
  std::vector<int> products;
  for (const ScanProduct& product : products_of(scan)) {
    std::vector<int> factors;
    for (const ScanFactor& factor : product.factors) {
      std::vector<int> terms;
      for (int column = 0; column < factor.columns; ++column) {
        append(terms, {column, (factor.source + column) * to.machine().panel_width()});
      }
      append_factor(to, factors, factor, terms);
    }
    append_product(to, products, product.rows, product.target, factors);
  }
  launch_scan(to, kernels::ScanForward{
                      recurrence_of(to, scan, to.output(1), to.output(2), products),
                      series_of(scan, to.input(), scan.inputs), result_of(scan, to.output()),
                      scan.has_initial_state ? scan.initial_state() : -1});
}

void emit(Emitter& to, const op::ScanGradient& gradient) {
  const op::Scan& scan = gradient.scan;
  std::vector<int> factors;
  append_factor(to, factors, {scan.hidden_weights(), -1, 1, 0},
                backward_terms(to, scan, scan.inputs));
  std::vector<int> products;
  append_product(to, products, scan.hidden, 0, factors);
  launch_scan(to, kernels::ScanBackward{recurrence_of(to, scan, to.input(1), to.input(2), products),
                                        result_of(scan, to.input()), to.output(0).first,
                                        to.output(1).first});
}

// The steps no longer depend on one another, so they are the positions of a Product.
void emit(Emitter& to, const op::ScanInputGradient& gradient) {
  const op::Scan& scan = gradient.scan;
  const Features terms = add_terms(to, backward_terms(to, scan, 0));
  std::vector<int> visits;
  for (int time = 0; time < scan.steps; ++time) {
    const int step = scan.is_reversed ? scan.steps - 1 - time : time;
    append(visits, {step * gate_frame(scan) * to.machine().panel_width(), terms.first,
                    to.next_table(), -1});
  }
  const op::Linear linear = over_time(scan, scan.inputs, scan.rows());
  kernels::Product product{};
  product.weights = weight_rows(linear, 1);
  product.biases = -1;
  product.visits = to.add_table(visits);
  launch_product(to, linear, product,
                 cut_rows(scan.inputs, to.machine().product_rows, short_product_rows), linear.input,
                 terms);
}

// Likewise. The frames outgrow any cache, so one pass over them serves both factors of a product,
// whose sums then go their ways.
void emit(Emitter& to, const op::ScanWeightSum& sum) {
  const op::Scan& scan = sum.scan;
  const int width = to.machine().panel_width();
  std::vector<int> terms;
  for (int panel = 0; panel < to.schedule().tile_panels; ++panel) {
    const int start = panel * to.schedule().panel_values;
    for (int step = 0; step < scan.steps; ++step) {
      append(terms,
             {start + step * gate_frame(scan) * width, start + step * state_frame(scan) * width});
    }
  }
  const int sources = scan.inputs + scan.hidden;
  std::vector<int> columns(static_cast<std::size_t>(sources) + gradient_columns);
  for (int column = 0; column < sources; ++column) {
    columns[static_cast<std::size_t>(column)] = column * width;
  }
  kernels::WeightSums sums{};
  sums.positions = scan.steps;
  sums.pitch = 1;
  sums.source = to.input(1).first;
  sums.terms = to.add_table(terms);
  const int first_column = to.add_table(columns);
  for (const ScanProduct& product : products_of(scan)) {
    const int source = product.factors.front().source;
    sums.output_gradient = to.input(0).first + product.target;
    sums.channels = product.rows;
    sums.fan_in = product.factors.back().source + product.factors.back().columns - source;
    sums.columns = first_column + source;
    const op::Linear linear = over_time(scan, sums.fan_in, product.rows);
    const kernels::Splits splits = launch_weight_sums(to, linear, sums, terms, true);
    const auto deliver = [&](int parameters, int rows, int count, int first) {
      to.launch(kernels::SumSplits{splits, parameters, count, first, sums.fan_in},
                {divide_up(count, to.machine().lanes), rows, 1});
    };
    for (const ScanFactor& factor : product.factors) {
      deliver(factor.weights, product.rows, factor.columns, factor.source - source);
      deliver(factor.biases, 1, product.rows, linear.weight_count());
    }
  }
}

}  // namespace kinglet::detail
