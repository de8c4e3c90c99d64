// The input gradient of Dense and Conv.

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "src/schedule/linear.hpp"
#include "src/schedule/positions.hpp"

namespace kinglet::detail {
namespace {

// An input at `place` meets a tap at `reach` in the output at (place - reach) / stride, if that
// divides and is inside. Taps are ordered by reach % stride, so that those of one input form few
// runs.
std::vector<int> ordered_taps(const Window& window) {
  std::vector<int> taps(static_cast<std::size_t>(window.kernel.area()));
  std::iota(taps.begin(), taps.end(), 0);
  std::ranges::sort(taps, {}, [&](int tap) {
    return std::pair(position_of(reach_of(window, tap) % window.stride, window.stride), tap);
  });
  return taps;
}

// For each tap and each channel of the output, a ProductBlock term.
std::vector<int> terms_of(const LinearOperation& linear, Value output, int width) {
  std::vector<int> terms;
  for (const int tap : ordered_taps(linear.window)) {
    const int shift =
        position_of(reach_of(linear.window, tap) / linear.window.stride, linear.output.plane);
    for (int channel = 0; channel < linear.output.channels / linear.groups; ++channel) {
      append(terms, {channel * linear.fan_in() + tap,
                     (channel * output.pitch(linear.output) - shift) * width});
    }
  }
  return terms;
}

int add_visits(Scheduler& scheduler, const LinearOperation& linear, int first_term) {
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
      run = {runs[runs.size() - 2], runs.back(), run[1] == 0 ? -1 : scheduler.add_table(run)};
    }
    const int origin = position_of(place / window.stride, outputs);
    append(visits, {origin * scheduler.machine().panel_width(), run[0], run[1], run[2]});
  }
  return scheduler.add_table(visits);
}

// Launches the copy, points `terms` at it, and returns where it stands.
WeightRows pack_weights(Scheduler& scheduler, WeightRows weights, RowCut cut, int groups,
                        std::vector<int>& terms) {
  const int height = scheduler.machine().product_rows;
  const int term_count = static_cast<int>(terms.size() / 2);
  const int first = scheduler.take_packed(1LL * groups * cut.count * term_count * height);
  const WeightRows packed{first, cut.count * term_count * height, 1, term_count * height};
  std::vector<int> offsets;
  for (std::size_t term = 0; term < terms.size(); term += 2) {
    offsets.push_back(std::exchange(terms[term], static_cast<int>(term / 2) * height));
  }
  scheduler.launch_packing(
      {cut.blocks, weights, packed, term_count, scheduler.add_table(offsets)},
      {cut.count, divide_up(term_count, kernels::PackWeights::terms_each), groups});
  return packed;
}

void launch_gathered(Scheduler& scheduler, const LinearOperation& linear, Value input,
                     Value output) {
  constexpr long long most_unpacked_bytes = 32 << 10;  // these stay in L1 in any order
  const Machine& machine = scheduler.machine();
  const RowCut cut =
      cut_rows(linear.input.channels / linear.groups, machine.product_rows, short_product_rows);
  std::vector<int> terms = terms_of(linear, output, machine.panel_width());
  kernels::Product product{};
  product.source = output.first;
  product.source_group_stride = output.size / linear.groups;
  product.weights = weight_rows(linear, linear.window.kernel.area());
  product.biases = -1;
  if (machine.affords_copies() &&
      1LL * product.weights.group_stride * machine.real_bytes > most_unpacked_bytes) {
    product.weights = pack_weights(scheduler, product.weights, cut, linear.groups, terms);
  }
  product.visits = add_visits(scheduler, linear, scheduler.add_table(terms));
  launch_product(scheduler, linear, product, cut, input, linear.input);
}

bool scattering_pays(const Machine& machine, const LinearOperation& linear) {
  constexpr int least_terms = 8;
  return machine.affords_copies() && linear.input.channels / linear.groups < short_product_rows &&
         linear.fan_in() >= short_product_rows &&
         linear.output.channels / linear.groups >= least_terms;
}

// `sums` may be the input itself, unless its gate still needs that.
void launch_scattered(Scheduler& scheduler, const LinearOperation& linear, Value input,
                      Value output, int sums) {
  const Machine& machine = scheduler.machine();
  const int width = machine.panel_width();
  std::vector<int> terms;
  for (int channel = 0; channel < linear.output.channels / linear.groups; ++channel) {
    append(terms, {channel * linear.fan_in(), channel * output.pitch(linear.output) * width});
  }
  std::vector<int> corners;
  corners.reserve(static_cast<std::size_t>(linear.output.plane.area()));
  for (int position = 0; position < linear.output.plane.area(); ++position) {
    corners.push_back(window_corner(linear, position) * width);
  }
  const RowCut cut = cut_rows(linear.fan_in(), machine.product_rows, short_product_rows);
  const kernels::ScatteredProduct product{
      .blocks = cut.blocks,
      .target = sums,
      .target_group_stride = input.size / linear.groups,
      .source = output.first,
      .source_group_stride = output.size / linear.groups,
      .weights = weight_rows(linear, 1),
      .terms = scheduler.add_table(terms),
      .terms_end = scheduler.next_table(),
      .columns = scheduler.add_table(weight_columns(linear, input, machine)),
      .corners = scheduler.add_table(corners)};

  // A Gather of nothing leaves zeros.
  scheduler.launch(kernels::Gather{{sums, 0}, 1, 0, 0, scheduler.add_table(std::array{-1})},
                   {1, input.size, 1});
  const Item grid{cut.count, linear.output.plane.area(), linear.groups};
  scheduler.launch(product, grid, EpilogueId::Plain, flops_of(linear)).serial_axes = {1, 1, 0};
  if (input.gate == EpilogueId::Plain) return;
  scheduler.launch(kernels::Copy{input.gated_output(), sums, input.size},
                   elementwise_grid(input.size), input.gate);
}

}  // namespace

std::function<void()> plan_input_gradient(Scheduler& scheduler, const LinearOperation& linear,
                                          Value input, Value output) {
  if (!scattering_pays(scheduler.machine(), linear)) {
    return [=, &scheduler] { launch_gathered(scheduler, linear, input, output); };
  }
  const int sums =
      input.gate == EpilogueId::Plain ? input.first : scheduler.take_features(input.size);
  return [=, &scheduler] { launch_scattered(scheduler, linear, input, output, sums); };
}

}  // namespace kinglet::detail
