#include "src/schedule/tile_size.hpp"

#include <algorithm>

#include "src/graph/too_large.hpp"

namespace kinglet::detail {
namespace {

// How many features a result counts for: none if it replaces its input, and twice its own if the
// backward pass goes over a second value of its size.
int weight_of_result(const Operation& operation) {
  if (operation.pass == Pass::forward && operation.inputs.size() == 1 &&
      operation.is<op::Map, op::Copy, op::LeakyRectify, op::CappedRectify>()) {
    return 0;
  }
  if (operation.is<op::SquaredError>()) return 0;
  const auto* softmax = operation.as<op::Softmax>();
  return operation.is<op::Sum>() || (softmax != nullptr && !softmax->takes_log) ? 2 : 1;
}

// What training touches, as if no memory were used twice. The order of a gradient's sums follows
// the tile, so this keeps the bits of a result from depending on where values are placed.
long long features_in_training(const Graph& graph) {
  long long features = 0;
  for (const ValueId value : graph.given()) features += graph.values[value].extent();
  for (const Operation& operation : graph.operations) {
    if (operation.pass != Pass::forward && operation.pass != Pass::loss) continue;
    for (const ValueId id : operation.outputs) {
      const Value& value = graph.values[id];
      const bool replaces_targets = operation.pass == Pass::loss && operation.is<op::Map>() &&
                                    !operation.as<op::Map>()->is_of_sample &&
                                    id != operation.outputs[0];
      if (value.is_mask || replaces_targets) continue;
      features += value.extent() * (id == operation.outputs[0] ? weight_of_result(operation) : 1);
    }
  }
  return features;
}

// More samples in a tile mean fewer passes over the gradient buffer, and fewer sums over lanes. So
// a tile fills its share of the cache, or more if the parameters have left that cache anyway.
int cached_panels(const Machine& machine, long long features, std::size_t parameter_count) {
  const long long values = std::max(0LL + machine.tile_bytes() / machine.real_bytes,
                                    2 * static_cast<long long>(parameter_count));
  int panels = machine.is_gpu ? machine.gpu_tile_panels
                              : Machine::most_cpu_tile_samples / machine.panel_width();
  while (panels > 1 && panels * features * machine.panel_width() > values) panels /= 2;
  return panels;
}

// What Winograd's products want, within a limit: the rest of the network may be far larger.
int least_panels(const Graph& graph, const Machine& machine, int features) {
  int panels = 1;
  for (const Operation& operation : graph.operations) {
    const auto* input = operation.as<op::WinogradInput>();
    if (input == nullptr) continue;
    const int samples = divide_up(Machine::least_winograd_blocks, input->winograd.blocks().area());
    panels = std::max(panels, divide_up(samples, machine.panel_width()));
  }
  return std::min(panels, Machine::most_winograd_tile_bytes / machine.feature_bytes() / features);
}

// Sums over samples read the same features of every panel. Steps of about the golden ratio of a
// cache way spread those most evenly over its sets; the features that this adds are never touched.
int padded_features(const Machine& machine, int features) {
  if (machine.is_gpu) return features | 1;
  const int way = machine.features_in_cache_way();
  const int step = (way * 3 / 8) | 1;
  return features + ((step - features) % way + way) % way;
}

}  // namespace

void choose_tile_size(const Graph& graph, const MemoryPlan& memory, const Machine& machine,
                      std::size_t parameter_count, Schedule& schedule) {
  schedule.panel_values = padded_features(machine, memory.features) * machine.panel_width();
  schedule.panel_mask_bytes = memory.masks * machine.vectors * machine.mask_bytes;
  const int panel_size = fit_int(std::max(schedule.panel_values, schedule.panel_mask_bytes),
                                 "values for one panel of samples");
  const bool trains =
      std::ranges::count(graph.operations, Pass::parameter_gradient, &Operation::pass) > 0;
  const long long features = trains ? features_in_training(graph) : memory.features;
  const int wanted = schedule.needs_whole_batch()
                         ? machine.batch_panels
                         : std::max(cached_panels(machine, features, parameter_count),
                                    least_panels(graph, machine, memory.features));
  schedule.tile_panels = std::min(wanted, most_addressed / panel_size);
}

}  // namespace kinglet::detail
