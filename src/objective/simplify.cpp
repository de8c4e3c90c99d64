#include "src/objective/lower.hpp"

namespace kinglet::detail {
namespace {

// The node that stands for this one, or -1.
int replacement_of(const Trace& trace, int node, const std::vector<bool>& trained) {
  const Application* application = trace.application_of(node);
  if (application == nullptr) return -1;
  const Action& action = trace.action_of(*application);
  const auto* scale = std::get_if<op::ScaleByBits>(&action.primitive);
  const bool is_idle =
      scale != nullptr && scale->is_dropout && !trained[std::size_t(action.source)];
  return is_idle || action.kind == Action::Kind::name ? application->operands.front()
                                                      : application->decomposition;
}

}  // namespace

Trace simplified(const Trace& trace, const std::vector<bool>& trained) {
  Trace simple;
  simple.actions = trace.actions;
  List<int> copies = List<int>::filled(trace.nodes.size(), -1);
  const auto needed = [&](int node) {
    const int replacement = replacement_of(trace, node, trained);
    return replacement >= 0 ? std::vector{replacement} : trace.operands_of(node);
  };
  const auto copy = [&](int node) {
    std::vector<int> operands = needed(node);
    for (int& operand : operands) operand = copies[operand];
    if (replacement_of(trace, node, trained) >= 0) return operands.front();
    if (const Application* application = trace.application_of(node)) {
      return simple.apply(application->action, operands);
    }
    const Node self = trace.nodes.node(node);
    if (self.op == Operator::constant) return simple.nodes.constant(self.value);
    operands.resize(3, -1);
    return simple.nodes.apply(self.op, operands[0], operands[1], operands[2]);
  };
  visit_operands_first(
      trace.result, needed, [&](int node) { return copies[node] >= 0; },
      [&](int node) { copies[node] = copy(node); });
  simple.result = copies[trace.result];
  return simple;
}

}  // namespace kinglet::detail
