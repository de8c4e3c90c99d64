#pragma once

#include <cstdint>
#include <kinglet/detail/graph/list.hpp>
#include <kinglet/detail/graph/primitives.hpp>
#include <kinglet/detail/sample/conv_plan.hpp>
#include <kinglet/detail/sample/frame_plan.hpp>
#include <kinglet/detail/sample/move_plan.hpp>
#include <kinglet/detail/sample/plans.hpp>
#include <kinglet/detail/sample/scan_plan.hpp>
#include <optional>
#include <variant>

// What a graph is lowered to for one sample. A Predictor interprets the steps, and kinglet::embed
// expands them at compile time.
namespace kinglet::detail::sample {

// The weights of a Linear, and any BatchNorm that is to be folded into them.
struct LinearWeights {
  op::Linear linear;
  std::optional<op::BatchNorm> norm = {};

  [[nodiscard]] constexpr bool has_bias() const { return linear.has_bias || norm.has_value(); }
};

namespace call {

// It touches nothing beyond `count` values on either side.
struct Copy {
  int count = 0;
  int skipped = 0;  // of the target
};

struct Rectify {
  int count = 0;
};

struct Add {
  int count = 0;
};

struct Map {
  int function = 0;
  int count = 0;
};

struct Dense {
  LinearWeights weights;
  DenseStep step;
  bool is_packed = false;
};

// Choosing a Conv's block is left to plan_conv, so that each is a constant expression of its own:
// compilers limit the length of one.
struct Conv {
  LinearWeights weights;
  ConvShape shape;
  bool rectifies = false;
};

struct ConvTranspose {
  int parameters = 0;
  ConvShape shape;
};

template <bool Adds>
struct Pool {
  PoolStep step;
};

struct FrameConv {
  LinearWeights weights;
  FrameConvStep step;
};

}  // namespace call

// As in frame_plan.hpp.
constexpr call::Copy widened(call::Copy step, int pitch) {
  return {step.count * pitch, step.skipped * pitch};
}
constexpr call::Rectify widened(call::Rectify step, int pitch) { return {step.count * pitch}; }
constexpr call::Add widened(call::Add step, int pitch) { return {step.count * pitch}; }

using Call =
    std::variant<call::Copy, call::Dense, call::Conv, call::Rectify, call::Add, call::Map,
                 call::Pool<false>, call::Pool<true>, call::ConvTranspose, MoveStep, ReduceStep,
                 op::ScaleChannels, op::BatchNorm, op::Softmax, op::LayerNorm, op::Host, ScanStep,
                 InterleaveStep, SpreadStep, call::FrameConv, FramePoolStep>;

// Only `values` has slack behind each array. The last two are the caller's x and y.
enum class Area { values, stored, input, output };

struct Place {
  Area area = Area::values;
  ValueId value = -1;
  std::int64_t offset = 0;  // in the area
};

struct Step {
  Call call;
  int first_source = 0;
  int source_count = 0;
  Place target;
  bool may_overwrite = false;  // a source that nothing reads later
};

// Only the last step writes y, so x and y may overlap.
struct Steps {
  List<Step> list;
  List<Place> sources;  // of each step in turn
  std::int64_t values_size = 0;
  std::int64_t state_size = 0;  // of a stream
};

}  // namespace kinglet::detail::sample
