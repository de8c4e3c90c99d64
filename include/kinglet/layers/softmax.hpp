#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

struct SoftmaxSpec {
  bool takes_log = false;

  [[nodiscard]] static constexpr Inferred infer(Shape input) { return input; }
  constexpr bool operator==(const SoftmaxSpec&) const = default;
};

}  // namespace detail

/// Turns logits into probabilities, along the first dimension of a sample.
struct Softmax : detail::PlainLayer {
  static constexpr detail::SoftmaxSpec spec{};
};

/// The logarithm of Softmax, which stays finite where a probability would round to 0.
struct LogSoftmax : detail::PlainLayer {
  static constexpr detail::SoftmaxSpec spec{.takes_log = true};
};

}  // namespace kinglet
