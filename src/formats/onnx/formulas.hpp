#pragma once

#include <kinglet/detail/trace.hpp>

#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {

// What an element-wise operator computes from one value of each input.
struct Formula {
  std::string_view type;
  std::size_t least_inputs;
  std::size_t most_inputs;
  Traced (*compute)(const Call& call, std::span<const Traced> x);
  std::vector<std::string_view> attributes = {};
};

const std::vector<Formula>& formulas();

// The type of the node's result.
ElementType result_type(const Call& call);
// The node's formula, with the rounding and overflow of that type. Input i of the result is that of
// the node, unless it has a literal.
Expression trace_node(const Call& call, const std::vector<std::optional<double>>& literals = {});

}  // namespace kinglet::detail::onnx_graph
