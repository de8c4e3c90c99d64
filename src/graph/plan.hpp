#pragma once

#include <algorithm>
#include <cstddef>
#include <kinglet/detail/expression.hpp>
#include <kinglet/detail/graph/graph.hpp>
#include <kinglet/detail/network_description.hpp>
#include <kinglet/detail/shape.hpp>
#include <string>
#include <vector>

namespace kinglet::detail {

using Graph = BasicGraph<Expression>;

// A run of the parameters, which start uniform in [low, high).
struct ParameterTensor {
  std::string name;  // such as "weight" or "bias"
  Shape shape;
  std::size_t offset = 0;
  double low = 0;
  double high = 0;
};

struct PlannedLayer {
  LayerDescription description;
  std::string name;  // as in "Conv<16, 5>"
  Shape input;
  Shape output;
  std::vector<ParameterTensor> tensors;
  std::vector<ParameterTensor> fixed = {};  // stored after all parameters, and not trained
  int depth = 0;                            // how many containers it stands in
  int inner_count = 0;  // of a container: how many of the layers that follow stand in it
};

// A checked network as plain values. Every size is per sample.
struct Plan {
  int input_size = 0;
  int output_size = 0;
  std::size_t parameter_count = 0;
  Graph graph;  // of the forward pass, with any operations that Recall left unread

  // What the graph was made from. Executors have no need of it.
  Shape input_shape = {};
  Shape output_shape = {};
  std::vector<PlannedLayer> layers = {};  // each container comes before the layers in it

  // Values that a model stores after its parameters, and that no optimizer changes.
  std::size_t fixed_count = 0;

  [[nodiscard]] std::size_t stored_count() const { return parameter_count + fixed_count; }
  [[nodiscard]] bool has_batch_norm() const {
    return std::ranges::any_of(graph.operations, &Operation::is<op::BatchNorm>);
  }
  // The first stored values, beyond which training changes none.
  [[nodiscard]] std::size_t trained_count() const {
    return has_batch_norm() ? stored_count() : parameter_count;
  }
};

// The Linear of which the operation is one of the three passes, or null.
inline const op::Linear* linear_of(const Operation& operation) {
  if (const auto* transpose = operation.as<op::LinearTranspose>()) return &transpose->linear;
  if (const auto* sum = operation.as<op::WeightSum>()) return &sum->linear;
  return operation.as<op::Linear>();
}

// For one sample. Only products with weights count, a Conv's as in the direct sum.
inline double flops_of(const Operation& operation) {
  if (const auto* scan = operation.as<op::Scan>()) return scan->flops(scan->inputs + scan->hidden);
  if (const auto* of = operation.as<op::ScanGradient>()) return of->scan.flops(of->scan.hidden);
  if (const auto* of = operation.as<op::ScanInputGradient>())
    return of->scan.flops(of->scan.inputs);
  if (const auto* of = operation.as<op::ScanWeightSum>()) return flops_of({of->scan});
  const op::Linear* linear = linear_of(operation);
  if (linear == nullptr) return 0;
  const int products = operation.is<op::WeightSum>() ? operation.inputs.size() / 2 : 1;
  return products * (linear->counted_flops > 0 ? linear->counted_flops : linear->flops());
}

}  // namespace kinglet::detail
