#pragma once

#include <kinglet/detail/graph/graph.hpp>
#include <kinglet/detail/sample/steps.hpp>

// The calls that only a stream has, for the operations of a graph that Framing has changed.
namespace kinglet::detail::sample {

// Takes the history's memory from the end of the state.
constexpr History add_history(Steps& steps, int channels, Past past) {
  const History history{channels, past, steps.state_size};
  steps.state_size += history.size();
  return history;
}

constexpr call::FrameConv frame_conv(Steps& steps, const LinearWeights& weights, Past past,
                                     bool rectifies, bool adds) {
  const op::Linear& linear = weights.linear;
  return {weights,
          {add_history(steps, linear.input.channels, past), linear.output.channels, linear.groups,
           linear.window.kernel.width, linear.window.dilation.width, weights.has_bias(), rectifies,
           adds}};
}

// Along time, or else over channels.
constexpr Call frame_pool(Steps& steps, const Pooling& pool, Pooled kind, Past past) {
  const int height = pool.input.plane.height;
  if (height > 1) return ReduceStep{kind, pool.input.channels, height, 1};
  return FramePoolStep{add_history(steps, pool.input.channels, past), kind,
                       pool.window.kernel.width, pool.window.dilation.width};
}

}  // namespace kinglet::detail::sample
