#pragma once

#include <concepts>
#include <kinglet/detail/fraction.hpp>
#include <kinglet/detail/sliding.hpp>
#include <limits>

namespace kinglet {

/// A height and a width, wherever a layer takes one int for both: `Conv<8, Size{3, 5}>`.
struct Size {
  int height = 0;
  int width = 0;
};

namespace detail {

template <class Value>
concept IntOrSize = std::integral<Value> || std::same_as<Value, Size>;

constexpr PerAxis per_axis(Size size) { return {size.height, size.width}; }

// A value that is no int comes out as -1, which every rule refuses.
constexpr PerAxis per_axis(std::integral auto both) {
  const bool fits = static_cast<unsigned long long>(both) <= std::numeric_limits<int>::max();
  return fits ? static_cast<int>(both) : -1;
}

enum class OptionKind {
  stride,
  pad,
  dilation,
  groups,
  no_bias,
  ceil_mode,
  exclude_pad,
  fill,
  causal,
  output_pad,
  epsilon,
  momentum,
  last_axis,
  no_weight,
  initial_state,
  last_step,
  bidirectional
};

// Each option also has `apply(spec)`, which writes it into a layer's description.
template <OptionKind Kind>
struct Option {
  static constexpr OptionKind option_kind = Kind;
};

}  // namespace detail

/// The step between two positions of a kernel.
template <detail::IntOrSize auto Step>
struct Stride : detail::Option<detail::OptionKind::stride> {
  static constexpr void apply(auto& spec) { spec.sliding.stride = detail::per_axis(Step); }
};

/// Padding on both sides of each axis, or before (top, left) and after (bottom, right).
template <detail::IntOrSize auto Before, detail::IntOrSize auto After = Before>
struct Pad : detail::Option<detail::OptionKind::pad> {
  static constexpr void apply(auto& spec) {
    spec.sliding.pad_before = detail::per_axis(Before);
    spec.sliding.pad_after = detail::per_axis(After);
  }
};

/// The distance between two taps of a kernel.
template <detail::IntOrSize auto Spacing>
struct Dilation : detail::Option<detail::OptionKind::dilation> {
  static constexpr void apply(auto& spec) { spec.sliding.dilation = detail::per_axis(Spacing); }
};

/// Splits the channels of a Conv into groups that do not mix.
template <int Count>
struct Groups : detail::Option<detail::OptionKind::groups> {
  static constexpr void apply(auto& spec) { spec.groups = Count; }
};

/// Leaves out the bias of a Dense, a Conv, a ConvTranspose or a LayerNorm.
struct NoBias : detail::Option<detail::OptionKind::no_bias> {
  static constexpr void apply(auto& spec) { spec.has_bias = false; }
};

/// Rounds the output size of a pool up, so that a last, partial window counts.
struct CeilMode : detail::Option<detail::OptionKind::ceil_mode> {
  static constexpr void apply(auto& spec) { spec.ceil_mode = true; }
};

/// Leaves padding out of the count that an AvgPool divides by. A MaxPool ignores padding anyway.
struct ExcludePad : detail::Option<detail::OptionKind::exclude_pad> {
  static constexpr void apply([[maybe_unused]] auto& spec) {
    if constexpr (requires { spec.counts_padding; }) spec.counts_padding = false;
  }
};

/// What a LayerNorm or a BatchNorm adds to the variance, in place of 1e-5.
template <detail::Fraction Value>
struct Epsilon : detail::Option<detail::OptionKind::epsilon> {
  static constexpr void apply(auto& spec) { spec.epsilon = Value.value(); }
};

}  // namespace kinglet
