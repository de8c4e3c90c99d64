#include "src/schedule/strip_choice.hpp"

#include <algorithm>
#include <cmath>
#include <kinglet/detail/sliding.hpp>
#include <set>

#include "src/graph/positions.hpp"
#include "src/graph/too_large.hpp"
#include "src/graph/winograd.hpp"

namespace kinglet::detail {
namespace {

// Costs are for one lane, in floating-point operations that would take as long.
double lane_cost(const Graph& graph, Passes passes, const Machine& machine) {
  constexpr double share_of_peak = 0.8;
  constexpr double cost_per_value = 8;        // that is read or written
  constexpr double cost_per_doubling = 0.65;  // of those beyond a tile's share of L2, for each lane
  constexpr double most_doublings = 5;
  const bool is_one_tile = std::ranges::any_of(graph.operations, &Operation::has_effect);
  double cost = 0;
  for (const Operation& operation : graph.operations) {
    const op::Linear* linear = linear_of(operation);
    double values = graph.values[operation.outputs[0]].size;
    if (machine.winograd_samples > 0 && suits_winograd(operation)) {
      cost += cheapest_method(*linear, machine.winograd_samples).cost / 3;
      values *= 3;
    } else {
      cost += (linear != nullptr ? linear->flops() : flops_of(operation)) / share_of_peak;
    }
    if (operation.is<op::Map>()) continue;  // it is fused, or works in place
    for (const ValueId value : operation.inputs) values += graph.values[value].size;
    const double doublings =
        is_one_tile ? most_doublings
                    : std::log2(values * machine.feature_bytes() / machine.tile_bytes());
    cost += values * (cost_per_value + cost_per_doubling * machine.lanes *
                                           std::clamp(doublings, 0.0, most_doublings));
  }
  return cost * (passes.go_backward() ? 3 : 1);
}

// Strips must start at whole strides, so these are the multiples that their size may want to be.
std::set<int> strides_along(const Graph& graph, int Extent::* axis, int length) {
  std::set<int> found{1, 4};
  auto strides = List<int>::filled(graph.values.size(), 1);
  for (const Operation& operation : graph.operations) {
    long long stride = 1;
    for (const ValueId value : operation.inputs) stride = std::max(stride, 0LL + strides[value]);
    if (const auto* linear = operation.as<op::Linear>()) stride *= linear->window.stride.*axis;
    if (const auto* pool = operation.as<op::WindowMax>())
      stride *= pool->pooling.window.stride.*axis;
    if (const auto* pool = operation.as<op::WindowSum>())
      stride *= pool->pooling.window.stride.*axis;
    found.insert(strides[operation.outputs[0]] = static_cast<int>(std::min(stride, 0LL + length)));
  }
  return found;
}

// Of the strips, if an axis is cut into that many.
std::set<int> sizes_along(const Graph& graph, int Extent::* axis, int length, int count) {
  if (count == 1) return {length};
  std::set<int> sizes;
  for (const int stride : strides_along(graph, axis, length)) {
    const int size = divide_up(divide_up(length, count), stride) * stride;
    if (size < length && count <= length) sizes.insert(size);
  }
  return sizes;
}

}  // namespace

std::vector<StripOption> strip_options(const Plan& plan, const std::optional<LossPlan>& loss,
                                       Passes passes, Machine machine) {
  const auto option_for = [&](const Strips& strips) {
    machine.strips = strips;
    const Graph graph = forward_graph(plan, loss, passes, machine);
    return StripOption{strips, lane_cost(graph, passes, machine) * machine.vectors};
  };
  std::vector options{option_for({})};
  // A user's layer must see each sample once.
  if (plan.input_shape.rank < 2 || plan.input_shape.rank > 3 ||
      std::ranges::any_of(plan.graph.operations, &Operation::is<op::Host>)) {
    return options;
  }
  const Image input = image_of(plan.input_shape);
  for (int count = 2; count <= machine.panel_width(); count *= 2) {
    for (Extent grid{count, 1}; grid.height >= 1; grid = {grid.height / 2, grid.width * 2}) {
      for (const int height :
           sizes_along(plan.graph, &Extent::height, input.plane.height, grid.height)) {
        for (const int width :
             sizes_along(plan.graph, &Extent::width, input.plane.width, grid.width)) {
          try {
            const StripOption option = option_for({input, grid, {height, width}});
            if (options.back().strips.count() != count) options.push_back(option);
            if (option.panel_cost < options.back().panel_cost) options.back() = option;
          } catch (const TooLarge&) {
            continue;  // with its halos, a strip may be larger than the whole
          }
        }
      }
    }
  }
  return options;
}

}  // namespace kinglet::detail
