// Cuts a trace's operators into Maps. Each application runs as early as it can, which brings the
// streams of a layer's derivatives side by side; what they need next then becomes one Map.

#include <algorithm>
#include <map>
#include <numeric>

#include "src/objective/lower.hpp"

namespace kinglet::detail {
namespace {

// A Map computes an earlier one's inner results again, rather than have them stored: so a `select`
// stays with its branches, whose derivatives it can then keep out. This bounds that work.
constexpr int most_repeated_operators = 64;

struct NodeFacts {
  bool is_needed = false;
  bool is_operator = false;  // with an operand that is not constant
  bool is_stored = false;
  int level = 0;       // the most applications in a row that lead to it
  int last_level = 0;  // of its readers
  int size = 0;
  int cost = 0;  // of computing it from stored values
};

List<NodeFacts> facts_of(const Trace& trace) {
  auto facts = List<NodeFacts>::filled(trace.nodes.size(), {});
  for (int node = 0; node < facts.size(); ++node) {
    NodeFacts& self = facts[node];
    const std::vector<int> operands = trace.operands_of(node);
    for (const int operand : operands) {
      self.level = std::max(self.level, facts[operand].level);
      self.size = std::max(self.size, facts[operand].size);
    }
    if (const Application* application = trace.application_of(node)) {
      self.level += operands.empty() ? 0 : 1;
      self.size = trace.action_of(*application).result.size;
      self.is_stored = true;
    }
    self.is_operator = !self.is_stored && self.size > 0;
  }
  facts[trace.result].is_needed = facts[trace.result].is_stored = true;
  for (int node = trace.result; node >= 0; --node) {
    if (!facts[node].is_needed) continue;
    for (const int operand : trace.operands_of(node)) {
      facts[operand].is_needed = true;
      facts[operand].is_stored |= trace.application_of(node) != nullptr;
      facts[operand].last_level = std::max(facts[operand].last_level, facts[node].level);
    }
  }
  for (int node = 0; node < facts.size(); ++node) {
    NodeFacts& self = facts[node];
    if (!self.is_operator) continue;
    self.cost = 1;
    for (const int operand : trace.operands_of(node)) self.cost += facts[operand].cost;
    self.cost = std::min(self.cost, most_repeated_operators);
    self.is_stored |= self.cost == most_repeated_operators && self.last_level > self.level;
    if (self.is_stored) self.cost = 0;
  }
  return facts;
}

// For each operator, one of those of its level with which it shares anything.
List<int> leaders_of(const Trace& trace, const List<NodeFacts>& facts) {
  auto leaders = List<int>::filled(facts.size(), 0);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](int node) {
    while (leaders[node] != node) node = leaders[node] = leaders[leaders[node]];
    return node;
  };
  std::map<std::pair<int, int>, int> first_readers;  // of a node, on a level
  for (int node = 0; node < facts.size(); ++node) {
    if (!facts[node].is_needed || !facts[node].is_operator) continue;
    first_readers[{node, facts[node].level}] = node;
    for (const int operand : trace.operands_of(node)) {
      if (facts[operand].size == 0) continue;
      const int other = first_readers.try_emplace({operand, facts[node].level}, node).first->second;
      const int leader = leader_of(other);
      leaders[leader_of(node)] = leader;
    }
  }
  for (int node = 0; node < facts.size(); ++node) leaders[node] = leader_of(node);
  return leaders;
}

}  // namespace

Fusion fuse_operators(const Trace& trace) {
  const List<NodeFacts> facts = facts_of(trace);
  const List<int> leaders = leaders_of(trace, facts);
  std::map<std::tuple<int, bool, int>, NodeGroup> groups;
  Fusion fusion;
  for (int node = 0; node < facts.size(); ++node) {
    const NodeFacts& self = facts[node];
    fusion.sizes.push_back(self.size);
    if (self.is_needed &&
        (self.is_operator ? self.is_stored : trace.application_of(node) != nullptr)) {
      groups[{self.level, self.is_operator, leaders[node]}].push_back(node);
    }
  }
  for (auto& [place, group] : groups) fusion.groups.push_back(std::move(group));
  return fusion;
}

}  // namespace kinglet::detail
