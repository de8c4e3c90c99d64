// Softmax, LayerNorm and BatchNorm, in which each output depends on a sum over many inputs.

#include <algorithm>

#include "src/schedule/move.hpp"

namespace kinglet::detail {
namespace {

kernels::SoftmaxShape shape_of(const op::Softmax& softmax, Features probabilities) {
  return {softmax.planes.channels, softmax.planes.positions, probabilities.first,
          softmax.takes_log ? 1 : 0};
}

kernels::LayerNormShape shape_of(const op::LayerNorm& norm, Features x, Features moments) {
  return {x.first, norm.rows, norm.size, norm.weights, norm.biases, moments.first};
}

// The constants that say which positions of each lane are not spare, for store_moments.
int add_covered(Emitter& to, const Strips& strips) {
  const int first = to.add_constants({});
  const std::vector<int> places = places_of(strips);
  std::vector<double> counts(static_cast<std::size_t>(to.machine().panel_width()));
  const auto count = static_cast<std::size_t>(strips.count());
  for (std::size_t start = 0; start < places.size(); start += count) {
    for (std::size_t lane = 0; lane < counts.size(); ++lane) {
      const double is_covered = places[start + lane % count] >= 0 ? 1 : 0;
      to.add_constants({is_covered});
      counts[lane] += is_covered;
    }
  }
  for (const double own : counts) to.add_constants({std::max(own, 1.0)});
  for (const double own : counts)
    to.add_constants({own * strips.count() / strips.whole.plane.area()});
  return first;
}

kernels::BatchNormShape shape_of(Emitter& to, const op::BatchNorm& norm, Features x,
                                 Features moments) {
  const auto [channels, positions] = norm.planes;
  const double whole = norm.strips.count() > 1 ? norm.strips.whole.plane.area() : positions;
  const int constants = to.add_constants({norm.epsilon, norm.momentum, whole / norm.strips.count(),
                                          whole / to.machine().strips.count()});
  return {x.first,       channels,  positions, x.pitch(channels), norm.parameters, norm.running,
          moments.first, constants, -1};
}

}  // namespace

void emit(Emitter& to, const op::Softmax& softmax) {
  const Features probabilities = to.output(to.operation().outputs.size() - 1);
  to.launch(kernels::SoftmaxForward{to.output().first, to.input().first,
                                    shape_of(softmax, probabilities)},
            {softmax.planes.positions, to.machine().vectors, 1});
}

void emit(Emitter& to, const op::SoftmaxGradient& gradient) {
  to.launch(kernels::SoftmaxBackward{to.result(), to.input().first,
                                     shape_of(gradient.softmax, to.input(1))},
            {gradient.softmax.planes.positions, to.machine().vectors, 1});
}

void emit(Emitter& to, const op::LayerNorm& norm) {
  const kernels::LayerNormShape shape = shape_of(norm, to.input(), to.output(1));
  to.launch(kernels::LayerNormMoments{shape, to.add_constants({norm.epsilon})}, {norm.rows, 1, 1});
  to.launch(kernels::LayerNormForward{to.result(), shape}, elementwise_grid(norm.size, norm.rows));
}

void emit(Emitter& to, const op::LayerNormSum& sum) {
  to.launch(kernels::LayerNormParameterGradient{shape_of(sum.norm, to.input(1), to.input(2)),
                                                to.input().first},
            {divide_up(sum.norm.size, gradient_columns), 1, 1});
}

void emit(Emitter& to, const op::LayerNormGradient& gradient) {
  const kernels::LayerNormShape shape = shape_of(gradient.norm, to.input(1), to.input(2));
  const int means = to.output(1).first;
  to.launch(kernels::LayerNormMeans{shape, to.input().first, means},
            {to.machine().vectors, shape.rows, 1});
  to.launch(kernels::LayerNormBackward{to.result(), shape, to.input().first, means},
            elementwise_grid(shape.size, shape.rows));
}

void emit(Emitter& to, const op::BatchNorm& norm) {
  kernels::BatchNormShape shape = shape_of(to, norm, to.input(), to.output(1));
  if (norm.uses_batch && norm.strips.has_spare()) shape.covered = add_covered(to, norm.strips);
  const Item each_channel{shape.channels, 1, 1};
  to.launch(kernels::ChannelMoments{shape, norm.uses_batch ? 1 : 0}, each_channel);
  if (norm.uses_batch) to.launch(kernels::BatchMoments{shape}, each_channel);
  to.launch(kernels::BatchNormForward{to.result(), to.output().pitch(shape.channels), shape},
            elementwise_grid(shape.positions, shape.channels));
}

void emit(Emitter& to, const op::BatchNormShares& shares) {
  const kernels::BatchNormShape shape = shape_of(to, shares.norm, to.input(1), to.input(2));
  to.launch(kernels::BatchNormShares{shape, to.input().first, to.input().pitch(shape.channels),
                                     to.output().first},
            {shape.channels, 1, 1});
}

void emit(Emitter& to, const op::BatchNormGradient& gradient) {
  const kernels::BatchNormShape shape = shape_of(to, gradient.norm, to.input(1), to.input(2));
  const int means = gradient.norm.uses_batch ? to.output(1).first : -1;
  if (means >= 0) to.launch(kernels::BatchMean{means, to.input(3).first}, {to.input(3).size, 1, 1});
  to.launch(kernels::BatchNormBackward{to.result(), shape, to.input().first,
                                       to.input().pitch(shape.channels), means},
            elementwise_grid(shape.positions, shape.channels));
}

}  // namespace kinglet::detail
