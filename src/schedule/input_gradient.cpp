// The transpose of a Linear: the input gradient of Dense and Conv, and ConvTranspose. Input and
// output are named as in the Linear.

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "src/graph/positions.hpp"
#include "src/schedule/linear.hpp"

namespace kinglet::detail {
namespace {

// An input at `place` meets a tap at `reach` in the output at (place - reach) / stride, if that
// divides and is inside. Taps are ordered by reach % stride, so that those of one input form few
// runs.
std::vector<int> ordered_taps(const Window& window) {
  std::vector<int> taps(static_cast<std::size_t>(window.kernel.area()));
  std::iota(taps.begin(), taps.end(), 0);
  std::ranges::sort(taps, {}, [&](int tap) {
    const Extent phase = reach_of(window, tap) % window.stride;
    return std::array{phase.height, phase.width, tap};
  });
  return taps;
}

// For each tap and each channel of the output, a ProductBlock term.
std::vector<int> tap_terms(const op::Linear& linear, Features output, int width) {
  std::vector<int> terms;
  for (const int tap : ordered_taps(linear.window)) {
    const int shift =
        position_of(reach_of(linear.window, tap) / linear.window.stride, linear.output.plane);
    for (int channel = 0; channel < linear.output.channels / linear.groups; ++channel) {
      append(terms, {channel * linear.fan_in() + tap,
                     (channel * output.pitch(linear.output.channels) - shift) * width});
    }
  }
  return terms;
}

int add_visits(Emitter& to, const op::Linear& linear, int first_term) {
  const Window& window = linear.window;
  const Extent outputs = linear.output.plane;
  const std::vector<int> taps = ordered_taps(window);
  std::vector<int> visits;
  for (int position = 0; position < linear.input.plane.area(); ++position) {
    const Extent place = place_of(position, linear.input.plane);
    std::vector<int> runs;
    int end = first_term;
    for (const int tap : taps) {
      const int begin = std::exchange(end, end + 2 * linear.output.channels / linear.groups);
      const Extent reach = reach_of(window, tap);
      if (place % window.stride != reach % window.stride) continue;
      if (!is_inside(place / window.stride - reach / window.stride, outputs)) continue;
      if (runs.empty() || runs.back() != begin) append(runs, {begin, begin});
      runs.back() = end;
    }
    std::array run{0, 0, -1};
    for (; !runs.empty(); runs.resize(runs.size() - 2)) {
      run = {runs[runs.size() - 2], runs.back(), run[1] == 0 ? -1 : to.add_table(run)};
    }
    const int origin = position_of(place / window.stride, outputs);
    append(visits, {origin * to.machine().panel_width(), run[0], run[1], run[2]});
  }
  return to.add_table(visits);
}

// Launches the copy, points `terms` at it, and returns where it stands.
WeightRows pack_weights(Emitter& to, WeightRows weights, RowCut cut, int groups,
                        std::vector<int>& terms) {
  const int height = to.machine().product_rows;
  const int term_count = static_cast<int>(terms.size() / 2);
  const int first = to.take_packed(1LL * groups * cut.count * term_count * height);
  const WeightRows packed{first, cut.count * term_count * height, 1, term_count * height};
  std::vector<int> offsets;
  for (std::size_t term = 0; term < terms.size(); term += 2) {
    offsets.push_back(std::exchange(terms[term], static_cast<int>(term / 2) * height));
  }
  to.launch_once(
      kernels::PackWeights{cut.blocks, weights, packed, term_count, to.add_table(offsets)},
      {cut.count, divide_up(term_count, kernels::PackWeights::terms_each), groups},
      Frequency::before_tiles, 1.0 * packed.group_stride * groups);
  return packed;
}

void launch_gathered(Emitter& to, const op::Linear& linear) {
  const Machine& machine = to.machine();
  const RowCut cut =
      cut_rows(linear.input.channels / linear.groups, machine.product_rows, short_product_rows);
  std::vector<int> terms = tap_terms(linear, to.input(), machine.panel_width());
  kernels::Product product{};
  product.weights = weight_rows(linear, linear.window.kernel.area());
  product.biases = -1;
  // Fewer stay in L1 in any order.
  if (machine.affords_copies() &&
      1LL * product.weights.group_stride * machine.real_bytes > Machine::l1_bytes) {
    product.weights = pack_weights(to, product.weights, cut, linear.groups, terms);
  }
  const Features table = add_terms(to, terms);
  product.visits = add_visits(to, linear, table.first);
  launch_product(to, linear, product, cut, linear.input, table);
}

void launch_scattered(Emitter& to, const op::Linear& linear) {
  const Features input = to.output();
  const Features output = to.input();
  const Machine& machine = to.machine();
  const int width = machine.panel_width();
  std::vector<int> terms;
  for (int channel = 0; channel < linear.output.channels / linear.groups; ++channel) {
    append(terms,
           {channel * linear.fan_in(), channel * output.pitch(linear.output.channels) * width});
  }
  std::vector<int> corners;
  corners.reserve(static_cast<std::size_t>(linear.output.plane.area()));
  for (int position = 0; position < linear.output.plane.area(); ++position) {
    corners.push_back(window_corner(linear, position) * width);
  }
  const RowCut cut = cut_rows(linear.fan_in(), machine.product_rows, short_product_rows);
  const kernels::ScatteredProduct product{
      .blocks = cut.blocks,
      .target = input.first,
      .target_group_stride = input.size / linear.groups,
      .source = output.first,
      .source_group_stride = output.size / linear.groups,
      .weights = weight_rows(linear, 1),
      .terms = to.add_table(terms),
      .terms_end = to.next_table(),
      .columns = to.add_table(weight_columns(linear, input, machine)),
      .corners = to.add_table(corners)};

  // A Gather of nothing leaves zeros.
  to.launch(kernels::Gather{to.result(), 1, 0, 0, to.add_table(std::array{-1})},
            {1, input.size, 1});
  const Item grid{cut.count, linear.output.plane.area(), linear.groups};
  to.launch(product, grid, linear.flops()).serial_axes = {1, 1, 0};
}

}  // namespace

bool scattering_pays(const Machine& machine, const op::Linear& linear) {
  constexpr int least_terms = 8;
  return machine.affords_copies() && linear.input.channels / linear.groups < short_product_rows &&
         linear.fan_in() >= short_product_rows &&
         linear.output.channels / linear.groups >= least_terms;
}

void emit(Emitter& to, const op::LinearTranspose& transpose) {
  if (scattering_pays(to.machine(), transpose.linear)) {
    launch_scattered(to, transpose.linear);
  } else {
    launch_gathered(to, transpose.linear);
  }
}

}  // namespace kinglet::detail
