#pragma once

// Finds the shape of each of a graph's inputs for one sample, and which axis is the batch.

#include "src/formats/onnx/interpreter.hpp"

namespace kinglet::detail::onnx_graph {

struct GraphInput {
  std::string name;
  ElementType type;
  Integers shape;
  std::optional<BatchPlace> batch = {};
};

struct BoundInputs {
  std::vector<GraphInput> variable;  // the parts of a sample
  NamedValues others;                // fixed, or Blocked

  // The size of the first axis, if that is fixed and could be a batch in all of them; or else 1.
  std::int64_t fixed_batch = 1;
};

// With `uses`, those that it lacks are dropped.
BoundInputs bind_inputs(const Graph& graph, const ImportOptions& options, const NameCounts* uses,
                        const FileLimits& limits, Obstacles& obstacles);

}  // namespace kinglet::detail::onnx_graph
