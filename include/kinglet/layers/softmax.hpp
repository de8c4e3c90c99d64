#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

struct SoftmaxSpec {
  static constexpr std::string_view kind = "Softmax";
  bool takes_log = false;

  constexpr void fields(auto& field) { field("log", takes_log, InTypeName{}); }
  [[nodiscard]] constexpr std::string_view type_name() const {
    return takes_log ? "LogSoftmax" : kind;
  }
  [[nodiscard]] static constexpr Inferred infer(Shape input) { return input; }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    return graph.add(op::Softmax{planes_of(output), takes_log}, {x}, output);
  }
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
