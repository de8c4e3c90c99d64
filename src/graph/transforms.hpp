#pragma once

#include <functional>
#include <kinglet/detail/loss_plan.hpp>
#include <optional>

#include "src/graph/passes.hpp"
#include "src/graph/plan.hpp"

// What turns a network's forward graph into that of one call, in the order in which they apply.
namespace kinglet::detail {

// Has each BatchNorm that is not frozen use the batch's statistics.
void use_batch_statistics(Graph& graph, FrozenRuns frozen);

// ReLU and MaxPool commute, in value and in gradient, and pooling first leaves ReLU less to do.
void pool_before_relu(Graph& graph);

// Gives activations that have kernels of their own those kernels, and each operation the further
// outputs that its kernels write: masks, winners and moments.
void add_saved_values(Graph& graph);
Value winners_of(const Pooling& pooling);

// Adds the targets and the loss, or if the passes have none, the caller's gradient. With no plan
// the loss is the mean of the output, as for an objective. For a backward pass, it returns the
// gradient of the graph's output.
ValueId add_loss(Graph& graph, const std::optional<LossPlan>& loss, Passes passes);

struct WantedGradients {
  bool of_input = false;
  int parameter_count = 0;  // 0 for none
  FrozenRuns skipped;
};

// Reverse mode: appends the operations that find the wanted gradients, and no others.
void add_gradients(Graph& graph, ValueId output_gradient, const WantedGradients& wanted);

// Makes one operation of the neighbouring WeightSums of one weight, so that its lanes are summed
// once.
void merge_weight_sums(Graph& graph);

// Moves the epilogue of each Copy into the operation that writes its source, if that can take it.
void fuse_epilogues(Graph& graph, const std::function<bool(const Operation&)>& takes_epilogue);

}  // namespace kinglet::detail
