#pragma once

#include <cstdint>
#include <kinglet/detail/graph/primitives.hpp>
#include <kinglet/detail/sample/move_plan.hpp>
#include <kinglet/detail/sample/plans.hpp>
#include <kinglet/detail/sample/timeline.hpp>

// What the kernels of a stream are told. Its steps describe one frame, and run on a block of them
// with a frame in each lane: every value is [channel][pitch].
namespace kinglet::detail::sample {

inline constexpr int block_frames = 64;

// The block that the steps are running on.
template <class T>
struct Frames {
  T* state;
  int count;
  int pitch;  // whole vectors; the lanes from `count` on hold anything

  // Never 1, for which some kernels round differently. So the bits do not depend on the blocks.
  static constexpr Frames of(T* state, int count, int lanes) {
    return {state, count, static_cast<int>(round_up(count, greater(lanes, 2)))};
  }
};

// A step's part of the state starts with a cache line, whose first value is 0 until a frame comes.
inline constexpr int state_header = widest_vector;

// The recent frames of a value, in a ring for each channel. A copy of the ring's start follows its
// end, so a block can be read from any place in one run, and no call has to move a whole history.
struct History {
  int channels = 1;
  Past past;
  std::int64_t state = 0;

  [[nodiscard]] constexpr int ring() const {
    return static_cast<int>(round_up(past.frames + block_frames + widest_vector, widest_vector));
  }
  // An odd number of cache lines, so that the channels spread over the cache's sets.
  [[nodiscard]] constexpr int row() const {
    return (ring() + block_frames + widest_vector) | widest_vector;
  }
  [[nodiscard]] constexpr std::int64_t size() const {
    return past.frames == 0 ? 0 : state_header + std::int64_t{channels} * row();
  }
};

// Between the caller's [frame][channel] and a value.
struct InterleaveStep {
  int channels = 1;
  bool is_input = true;
};

// Stored values, each repeated for every frame.
struct SpreadStep {
  int count = 0;
};

// The first tap is the oldest frame of the history.
struct FrameConvStep {
  History input;
  int outputs = 1;
  int groups = 1;
  int taps = 1;
  int dilation = 1;
  bool has_bias = true;
  bool rectifies = false;
  bool adds = false;  // its second source to the result
};

// A pool along time. With one tap it is a delay.
struct FramePoolStep {
  History input;
  Pooled kind = Pooled::sum;
  int taps = 1;
  int dilation = 1;
};

// Each of these turns a step on one frame into the same on `pitch` of them.

constexpr ReduceStep widened(ReduceStep step, int pitch) {
  step.inner *= pitch;
  return step;
}

template <class Call>
  requires requires(Call call) { call.planes; }
constexpr Call widened(Call call, int pitch) {
  call.planes.positions *= pitch;
  return call;
}

constexpr MoveStep widened(const MoveStep& step, int pitch) {
  MoveStep wide{{{pitch, pitch, 1}}, step.rank + 1, step.first * pitch, step.fill};
  for (int index = 0; index < step.rank; ++index) {
    wide.axes[index + 1] = step.axes[index];
    wide.axes[index + 1].stride *= pitch;
  }
  return wide;
}

}  // namespace kinglet::detail::sample
