#include "src/graph/winograd.hpp"

#include <algorithm>
#include <utility>

#include "src/graph/too_large.hpp"

namespace kinglet::detail {
namespace {

// A gap after each channel's blocks and after each point keeps both off the same sets of a cache.
Value points_of(const op::Winograd& winograd, int channels) {
  const int blocks = winograd.blocks().area();
  const long long each_point = (1LL * channels * (blocks | 1)) | 1;
  return {fit_int(each_point * winograd.point_count(), "transformed values")};
}

// Takes a padding with zeros into the transform, which reads zeros beyond the image anyway.
ValueId skip_padding(const Operation& writer, op::Winograd& winograd) {
  const auto* move = writer.as<op::Move>();
  const Image padded = winograd.conv.input;
  if (move == nullptr || move->fill != Fill::zeros ||
      move->output != Shape{padded.channels, padded.plane.height, padded.plane.width} ||
      !move->keeps(0)) {
    return writer.outputs[0];
  }
  for (const int axis : {1, 2}) {
    const op::Move::Axis along = move->axes[axis];
    if (along.source != axis || along.repeat != 1 || along.offset > 0 ||
        move->output[axis] + along.offset < move->input[axis]) {
      return writer.outputs[0];
    }
  }
  winograd.plane = {move->input[1], move->input[2]};
  winograd.before = {-move->axes[1].offset, -move->axes[2].offset};
  return writer.inputs[0];
}

}  // namespace

bool suits_winograd(const Operation& operation) {
  constexpr int least_channels = 8;
  const auto* conv = operation.as<op::Linear>();
  return conv != nullptr && conv->groups == 1 && conv->window.kernel == Extent{3, 3} &&
         conv->window.stride == Extent{} && conv->window.dilation == Extent{} &&
         std::min(conv->input.channels, conv->output.channels) >= least_channels;
}

// Costs are for one sample, in floating-point operations that would take as long.
int winograd_step(const op::Linear& conv, int samples) {
  constexpr double direct_share_of_peak = 0.82;
  constexpr double product_share_of_peak = 0.68;
  constexpr double cost_per_image_point = 50;   // there and back
  constexpr double cost_per_filter_point = 90;  // the same, and it comes from beyond L2
  const double filters = 1.0 * conv.input.channels * conv.output.channels;
  double least = 3 * conv.flops() / direct_share_of_peak;
  int best = 0;
  for (const int step : {2, 4}) {
    const op::Winograd winograd{conv, step};
    const double per_block = 6 * filters / product_share_of_peak +
                             cost_per_image_point * (conv.input.channels + conv.output.channels);
    const double cost = winograd.point_count() * (per_block * winograd.blocks().area() +
                                                  cost_per_filter_point * filters / samples);
    if (cost >= least) continue;
    least = cost;
    best = step;
  }
  return best;
}

void use_winograd(Graph& graph, int samples, int first_free, std::vector<StoredRun>& frozen) {
  const List<int> writers = graph.writers();
  const List<Operation> operations = std::exchange(graph.operations, {});
  for (const Operation& operation : operations) {
    const int step =
        suits_winograd(operation) ? winograd_step(*operation.as<op::Linear>(), samples) : 0;
    if (step == 0) {
      graph.operations.push_back(operation);
      continue;
    }
    const op::Linear conv = *operation.as<op::Linear>();
    op::Winograd winograd{conv, step, conv.input.plane, {0, 0}, first_free};
    ValueId x = operation.inputs[0];
    if (writers[x] >= 0) x = skip_padding(operations[writers[x]], winograd);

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
