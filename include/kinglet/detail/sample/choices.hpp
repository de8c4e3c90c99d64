#pragma once

#include <kinglet/detail/sample/steps.hpp>

// Which kernel a primitive's geometry calls for.
namespace kinglet::detail::sample {

// What the steps will run on.
struct Target {
  int lanes = 1;
  // It has a copy of the weights, which it may pack, and fold a BatchNorm into.
  bool owns_weights = false;
  // A window that covers a whole plane is summed as one run. That changes the rounding, so each
  // target keeps to what it has always done.
  bool flattens_windows = false;
  bool streams = false;
  int frames = block_frames;  // the most that a stream's steps take at once
};

constexpr bool is_dense(const op::Linear& linear, Target target) {
  return linear.groups == 1 && linear.fan_in() == linear.input.size() &&
         (target.flattens_windows || linear.input.plane.area() == 1);
}

// Whether a Move only puts zeros around the planes that `linear` reads.
constexpr bool is_padding_for(const op::Move& move, const op::Linear& linear) {
  const Image& image = linear.input;
  if (move.fill != Fill::zeros || !move.keeps(0) ||
      move.output != Shape{image.channels, image.plane.height, image.plane.width}) {
    return false;
  }
  for (int index = 1; index < 3; ++index) {
    const op::Move::Axis& axis = move.axes[index];
    if (axis.source != index || axis.repeat != 1 || axis.offset > 0 ||
        move.output[index] + axis.offset < move.input[index]) {
      return false;
    }
  }
  return true;
}

// `padding` may be null.
constexpr ConvShape conv_shape(const LinearWeights& weights, const op::Move* padding) {
  const op::Linear& linear = weights.linear;
  ConvShape shape{linear.input,  {0, 0},        linear.input.plane, linear.output,
                  linear.window, linear.groups, weights.has_bias()};
  if (padding != nullptr) {
    shape.input.plane = {padding->input[1], padding->input[2]};
    shape.before = {-padding->axes[1].offset, -padding->axes[2].offset};
  }
  return shape;
}

// A window as long as an axis is a reduction, which is faster and loses less over a long run.
constexpr Call pool_call(const Pooling& pool, Pooled kind, Target target) {
  const Extent plane = pool.input.plane;
  const Window& window = pool.window;
  const bool is_still = window.stride == Extent{};
  if (pool.before == Extent{0, 0} && window.dilation == Extent{}) {
    const bool is_one_run =
        (is_still && plane.height == 1) || (target.flattens_windows && kind != Pooled::largest);
    if (is_one_run && window.kernel == plane && pool.output.plane == Extent{}) {
      return ReduceStep{kind, pool.input.channels, plane.area(), 1};
    }
    if (is_still && window.kernel == Extent{plane.height, 1} &&
        pool.output.plane == Extent{1, plane.width}) {
      return ReduceStep{kind, pool.input.channels, plane.height, plane.width};
    }
  }
  if (kind == Pooled::largest) return call::Pool<false>{plan_pool(pool, kind)};
  return call::Pool<true>{plan_pool(pool, kind)};
}

// The end of a plane that fills no whole vector is written over the start of the next.
constexpr bool scales_in_place(Planes planes, int lanes) {
  return planes.positions == 1 || planes.positions % lanes == 0;
}

}  // namespace kinglet::detail::sample
