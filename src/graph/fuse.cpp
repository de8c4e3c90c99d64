#include "src/graph/transforms.hpp"

namespace kinglet::detail {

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
