#include "src/objective/trace.hpp"

#include <utility>

#include "src/base/fingerprint.hpp"

namespace kinglet::detail {

const Application* Trace::application_of(int node) const {
  const Node self = nodes.node(node);
  return self.op == Operator::input ? &applications[std::size_t(self.operands[0])] : nullptr;
}

std::vector<int> Trace::operands_of(int node) const {
  if (const Application* application = application_of(node)) return application->operands;
  const Node self = nodes.node(node);
  const std::span operands = detail::operands_of(self);
  return {operands.begin(), operands.end()};
}

int Trace::add_action(Action action) {
  const auto [entry, is_new] = known_actions_.try_emplace(
      {action.label, action.source, action.instance}, static_cast<int>(actions.size()));
  if (is_new) actions.push_back(std::move(action));
  return entry->second;
}

int Trace::apply(int action, std::vector<int> operands) {
  const auto [entry, is_new] =
      known_applications_.try_emplace({action, operands}, static_cast<int>(applications.size()));
  if (is_new) applications.push_back({action, std::move(operands)});
  return nodes.input(entry->second);
}

std::uint64_t Trace::fingerprint() const {
  std::vector<std::uint64_t> hashes;
  for (int node = 0; node <= result; ++node) {
    Fingerprint hash;
    hash.add(nodes.node(node).op, nodes.node(node).value);
    if (const Application* application = application_of(node)) {
      const Action& action = action_of(*application);
      hash.add(action.result.size).add_bytes(std::as_bytes(std::span(action.label)));
    }
    for (const int operand : operands_of(node)) hash.add(hashes[std::size_t(operand)]);
    hashes.push_back(hash.value);
  }
  return hashes.back();
}

}  // namespace kinglet::detail
