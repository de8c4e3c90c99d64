// Softmax, LayerNorm and BatchNorm, in which each output depends on a sum over many inputs.

#include "src/schedule/emitter.hpp"

namespace kinglet::detail {
namespace {

kernels::SoftmaxShape shape_of(const op::Softmax& softmax, Features probabilities) {
  return {softmax.planes.channels, softmax.planes.positions, probabilities.first,
          softmax.takes_log ? 1 : 0};
}

kernels::LayerNormShape shape_of(const op::LayerNorm& norm, Features x, Features moments) {
  return {x.first, norm.rows, norm.size, norm.weights, norm.biases, moments.first};
}

kernels::BatchNormShape shape_of(const op::BatchNorm& norm, Features x, Features moments) {
  const auto [channels, positions] = norm.planes;
  return {x.first,         channels,     positions,     x.pitch(channels),
          norm.parameters, norm.running, moments.first, 0};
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
  to.launch(kernels::LayerNormMoments{shape, to.add_constants({norm.epsilon})},
            {to.machine().vectors, norm.rows, 1});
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
  kernels::BatchNormShape shape = shape_of(norm, to.input(), to.output(1));
  shape.epsilon = to.add_constants({norm.epsilon, norm.momentum});
  const Item each_channel{shape.channels, 1, 1};
  to.launch(kernels::ChannelMoments{shape, norm.uses_batch ? 1 : 0}, each_channel);
  if (norm.uses_batch) to.launch(kernels::BatchMoments{shape}, each_channel);
  to.launch(kernels::BatchNormForward{to.result(), to.output().pitch(shape.channels), shape},
            elementwise_grid(shape.positions, shape.channels));
}

void emit(Emitter& to, const op::BatchNormShares& shares) {
  const kernels::BatchNormShape shape = shape_of(shares.norm, to.input(1), to.input(2));
  to.launch(kernels::BatchNormShares{shape, to.input().first, to.input().pitch(shape.channels),
                                     to.output().first},
            {shape.channels, 1, 1});
}

void emit(Emitter& to, const op::BatchNormGradient& gradient) {
  const kernels::BatchNormShape shape = shape_of(gradient.norm, to.input(1), to.input(2));
  const int means = gradient.norm.uses_batch ? to.output(1).first : -1;
  if (means >= 0) to.launch(kernels::BatchMean{means, to.input(3).first}, {to.input(3).size, 1, 1});
  to.launch(kernels::BatchNormBackward{to.result(), shape, to.input().first,
                                       to.input().pitch(shape.channels), means},
            elementwise_grid(shape.positions, shape.channels));
}

}  // namespace kinglet::detail
