#include "src/graph/winograd.hpp"

#include <algorithm>
#include <utility>

#include "src/graph/padding.hpp"
#include "src/graph/too_large.hpp"

namespace kinglet::detail {
namespace {

// A gap after each channel's blocks and after each point keeps both off the same sets of a cache.
Value points_of(const op::Winograd& winograd, int channels) {
  const int blocks = winograd.blocks().area();
  const long long each_point = (1LL * channels * (blocks | 1)) | 1;
  return {fit_int(each_point * winograd.point_count(), "transformed values")};
}

}  // namespace

bool suits_winograd(const Operation& operation) {
  constexpr int least_channels = 8;
  const auto* conv = operation.as<op::Linear>();
  return conv != nullptr && conv->groups == 1 && conv->window.kernel == Extent{3, 3} &&
         conv->window.stride == Extent{} && conv->window.dilation == Extent{} &&
         std::min(conv->input.channels, conv->output.channels) >= least_channels;
}

ConvMethod cheapest_method(const op::Linear& conv, int samples) {
  constexpr double direct_share_of_peak = 0.82;
  constexpr double product_share_of_peak = 0.68;
  constexpr double cost_per_image_point = 50;   // there and back
  constexpr double cost_per_filter_point = 90;  // the same, and it comes from beyond L2
  const double filters = 1.0 * conv.input.channels * conv.output.channels;
  ConvMethod best{0, 3 * conv.flops() / direct_share_of_peak};
  for (const int step : {2, 4}) {
    const op::Winograd winograd{conv, step};
    const double per_block = 6 * filters / product_share_of_peak +
                             cost_per_image_point * (conv.input.channels + conv.output.channels);
    const double cost = winograd.point_count() * (per_block * winograd.blocks().area() +
                                                  cost_per_filter_point * filters / samples);
    if (cost < best.cost) best = {step, cost};
  }
  return best;
}

void use_winograd(Graph& graph, int samples, int first_free, std::vector<StoredRun>& frozen) {
  const List<int> writers = graph.writers();
  const List<Operation> operations = std::exchange(graph.operations, {});
  for (const Operation& operation : operations) {
    const int step =
        suits_winograd(operation) ? cheapest_method(*operation.as<op::Linear>(), samples).step : 0;
    if (step == 0) {
      graph.operations.push_back(operation);
      continue;
    }
    const op::Linear conv = *operation.as<op::Linear>();
    // The transform reads zeros beyond the image anyway.
    const int writer = writers[operation.inputs[0]];
    const auto [x, plane, before] = without_padding(operation.inputs[0], conv.input,
                                                    writer < 0 ? nullptr : &operations[writer]);
    const op::Winograd winograd{conv, step, plane, before, first_free};

    const ValueId inputs = graph.values.push_back(points_of(winograd, conv.input.channels));
    const ValueId outputs = graph.values.push_back(points_of(winograd, conv.output.channels));
    first_free = fit_int(first_free + 1LL * winograd.point_count() * winograd.filter_count(),
                         "transformed weights");
    const int layer = operation.layer;
    graph.operations.push_back({op::WinogradInput{winograd}, {x}, {inputs}, layer});
    graph.operations.push_back({winograd.product(), {inputs}, {outputs}, layer});
    graph.operations.push_back({op::WinogradOutput{winograd}, {outputs}, operation.outputs, layer});
    if (is_frozen(frozen, {conv.parameters, conv.parameter_count()})) {
      frozen.push_back({winograd.weights, first_free - winograd.weights});
    }
  }
  graph.prune();
}

}  // namespace kinglet::detail
