#pragma once

// Writes the steps that an output needs as one sequence, with branches, Keep and Recall.

#include "src/formats/onnx/steps.hpp"

namespace kinglet::detail::onnx_graph {

struct PlacedStep {
  enum class Role { layer, residual, recall };
  std::size_t step;
  Role role = Role::layer;
  std::vector<std::vector<PlacedStep>> branches = {};  // a Residual has one, its body
};

struct Arrangement {
  std::vector<PlacedStep> sequence;
  std::map<std::size_t, std::size_t> kept;  // a number for each step that is recalled
};

Arrangement arrange(Steps& steps, std::size_t output, std::int64_t most_nesting);

// The network, with as few layers as give the same results. Takes the steps' values.
StoredModel assemble(Steps& steps, const Arrangement& arrangement);

}  // namespace kinglet::detail::onnx_graph
