#include <utility>

#include "src/graph/transforms.hpp"

namespace kinglet::detail {

void merge_weight_sums(Graph& graph) {
  List<Operation> merged;
  int open = -1;  // the sum that the next one may join
  for (Operation& operation : graph.operations) {
    const op::Linear* linear = linear_of(operation);
    const op::Linear* earlier = open < 0 ? nullptr : linear_of(merged[open]);
    // Operands stay alive until the last of their sums, so only the same layer may come between.
    if (linear == nullptr || earlier == nullptr || linear->parameters != earlier->parameters) {
      open = -1;
    }
    auto* const sum = std::get_if<op::WeightSum>(&operation.primitive);
    if (sum == nullptr || !operation.accumulates || sum->linear.input.plane.area() > 1 ||
        sum->linear.output.plane.area() > 1) {
      merged.push_back(std::move(operation));
      continue;
    }
    if (open >= 0) {
      for (const ValueId value : merged[open].inputs) operation.inputs.push_back(value);
      merged.erase(open);
    }
    if (std::exchange(sum->linear.has_bias, false)) {
      merged.push_back(operation);
      merged.back().primitive = op::BatchSum{sum->linear.parameters + sum->linear.weight_count()};
      merged.back().inputs = {operation.inputs[1]};
    }
    open = merged.push_back(std::move(operation));
  }
  graph.operations = std::move(merged);
}

void fuse_epilogues(Graph& graph, const std::function<bool(const Operation&)>& takes_epilogue) {
  const List<int> reads = graph.read_counts();
  const List<int> writers = graph.writers();
  for (Operation& copy : graph.operations) {
    if (!copy.is<op::Copy>()) continue;
    const ValueId source = copy.inputs[0];
    if (reads[source] > 1 || writers[source] < 0) continue;
    Operation& writer = graph.operations[writers[source]];
    if (writer.epilogue != EpilogueId::Plain || writer.outputs[0] != source ||
        !takes_epilogue(writer)) {
      continue;
    }
    // A gate's factor comes from the forward pass, so it is there before any gradient is.
    writer.epilogue = copy.epilogue;
    writer.outputs[0] = copy.outputs[0];
    if (copy.epilogue == EpilogueId::Rectify) {
      writer.outputs.push_back(copy.outputs.back());
    } else {
      writer.inputs.push_back(copy.inputs.back());
    }
    copy.outputs = {};
  }
  graph.prune();
}

}  // namespace kinglet::detail
