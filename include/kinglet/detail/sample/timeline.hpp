#pragma once

#include <cstdint>
#include <kinglet/detail/graph/primitives.hpp>
#include <kinglet/detail/shape_rule.hpp>

// What a stream knows of a value of a network, and why it may not be able to compute one.
namespace kinglet::detail {

KINGLET_REASON(stream_shape,
               "a stream needs a network from [channels][length] to [channels][length]");
KINGLET_REASON(stream_looks_ahead,
               "this layer looks ahead in time, which a stream cannot; a Conv needs Causal, and an "
               "Lstm or a Gru must not be Bidirectional");
KINGLET_REASON(stream_loses_frames,
               "this layer does not give one frame for each frame, with time as the last axis, as "
               "a stream needs");
KINGLET_REASON(stream_past_too_long, "a layer of a stream can look back 8388608 frames at most");
KINGLET_REASON(stream_layer_kind, "a stream cannot run a ConvTranspose or a Custom layer");

namespace sample {

// How far back an operation reads, and what it finds before the first frame: zeros, or that frame.
struct Past {
  int frames = 0;
  bool repeats_edge = false;
};

// A float counts to twice this without error.
inline constexpr int longest_past = 1 << 23;

struct Timeline {
  int length = 0;          // in the network's window
  std::int64_t valid = 0;  // so many positions do not depend on where the window ends
  ValueId root = -1;       // the value is this one, delayed by `lag`
  Past lag = {};
  bool is_transposed = false;  // layers see it as [length][channels]
  bool is_constant = false;

  // It counts only if the network's output needs the value.
  Inferred verdict = Shape{};
  int layer = 0;
};

}  // namespace sample
}  // namespace kinglet::detail
