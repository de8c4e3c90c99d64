#pragma once

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {

// The inputs of a node, of which one or more are computed, and the result but for its step.
struct ElementwiseNode {
  const Call& call;
  SymbolicValues operands;
  PendingValue result;
  std::vector<std::size_t> computed = {};  // which of the operands are

  [[nodiscard]] const PendingValue& pending(std::size_t input) const {
    return std::get<PendingValue>(operands[input]);
  }
  [[nodiscard]] const Tensor& constant(std::size_t input) const {
    return *std::get<Constant>(operands[input]);
  }
  [[nodiscard]] bool is(std::string_view type) const { return call.node.type == type; }
};

// Part of an activation, a scale or shift for each channel, or a layer with a branch for each
// input.
PendingValue as_layers(const ElementwiseNode& node);

}  // namespace kinglet::detail::onnx_graph
