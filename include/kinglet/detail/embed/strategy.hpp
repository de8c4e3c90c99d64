#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <kinglet/detail/sample/diagonal_plan.hpp>
#include <kinglet/detail/sample/steps.hpp>
#include <type_traits>
#include <variant>

// What kinglet::embed decides from a network's steps, which are a ConstantSteps.
namespace kinglet::detail::embedded {

// A Conv with more fills the lanes with them.
inline constexpr int most_packed_positions = 256;

template <class... Calls>
constexpr bool is_one_of(const sample::Call& call) {
  return (std::holds_alternative<Calls>(call) || ...);
}

// Dense layers and what usually stands between them, with no positions to put across the lanes.
constexpr bool is_short_and_flat(const auto& steps) {
  namespace call = sample::call;
  constexpr int most_steps = 48;
  if (steps.count > most_steps) return false;
  for (int i = 0; i < steps.count; ++i) {
    const sample::Call& one = steps.list[i].call;
    const bool is_flat =
        is_one_of<op::LayerNorm>(one)
            ? std::get<op::LayerNorm>(one).rows == 1
            : is_one_of<call::Copy, call::Dense, call::Rectify, call::Add, call::Map,
                        sample::MoveStep, op::ScaleChannels, op::BatchNorm, op::Softmax>(one);
    if (!is_flat) return false;
  }
  return true;
}

// About how many values a step's weights take when packed, or 0 if they never are.
constexpr std::int64_t packed_size(const sample::Call& call, int lanes) {
  if (is_one_of<sample::call::Dense>(call)) {
    return sample::plan_diagonals(std::get<sample::call::Dense>(call).step, lanes, false)
        .packed_size();
  }
  if (is_one_of<sample::ScanStep>(call)) return std::get<sample::ScanStep>(call).packed_size(lanes);
  if (!is_one_of<sample::call::Conv>(call)) return 0;
  const sample::ConvShape& shape = std::get<sample::call::Conv>(call).shape;
  if (shape.output.plane.area() > most_packed_positions) return 0;
  return sample::round_up(shape.output.channels, lanes) * (shape.fan_in() + std::int64_t{1});
}

// Whether each step's weights may be packed. That takes the compiler's time and a second copy, and
// a large layer gains least, so there is a budget.
template <class Steps>
constexpr auto choose_packed(const Steps& steps, int lanes) {
  constexpr std::int64_t most_of_one = 40'000;
  std::int64_t left = 100'000;
  std::array<bool, std::extent_v<decltype(Steps::list)>> chosen{};
  for (int i = 0; lanes > 1 && i < steps.count; ++i) {
    const std::int64_t size = packed_size(steps.list[i].call, lanes);
    if (size == 0 || size > most_of_one || size > left) continue;
    left -= size;
    chosen[static_cast<std::size_t>(i)] = true;
  }
  return chosen;
}

// Whether vectors of half as many lanes would be faster: where they hold each Dense's outputs, or
// as WidthBalance says.
constexpr bool prefers_half_width(const auto& steps, int lanes) {
  if (lanes < 8) return false;
  bool fits = true;
  sample::WidthBalance balance{lanes};
  for (int i = 0; i < steps.count; ++i) {
    std::visit(
        [&]<class Call>(const Call& call) {
          if constexpr (std::is_same_v<Call, sample::ScanStep>) {
            balance.add(call.scan);
          } else if constexpr (requires { call.weights.linear; }) {
            const op::Linear& linear = call.weights.linear;
            balance.add(linear.flops());
            fits = fits && 2 * linear.output.channels <= lanes && linear.fan_in() <= lanes;
          }
        },
        steps.list[i].call);
  }
  return balance.prefers_half() || (fits && is_short_and_flat(steps));
}

// How many samples go through at once, or 0 if they go one by one. Memory sets the limit.
constexpr int panel_samples(const auto& steps, int lanes, std::size_t bytes_per_value) {
  const std::int64_t bytes = steps.values_size * lanes * static_cast<std::int64_t>(bytes_per_value);
  if (lanes == 1 || !is_short_and_flat(steps) || bytes > 40 * 1024) return 0;
  return bytes > 16 * 1024 ? lanes : 2 * lanes;
}

}  // namespace kinglet::detail::embedded
