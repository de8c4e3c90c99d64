// If and Loop, which are followed while converting.

#include <algorithm>
#include <limits>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

const Graph& subgraph_of(const Call& call, std::string_view attribute) {
  const Subgraph graph = call.find<Subgraph>(attribute).value_or(nullptr);
  if (!graph) fail("attribute {} is missing", attribute);
  return *graph;
}

// With a computed condition, both branches are computed.
SymbolicValues branch(const Call& call) {
  const auto results_of = [&](bool holds) {
    return call.run_subgraph(subgraph_of(call, holds ? "then_branch" : "else_branch"), {});
  };
  if (call.has_input(0) && std::holds_alternative<Constant>(call.inputs[0])) {
    return results_of(call.scalar(0) != 0);
  }
  SymbolicValues results = results_of(true);
  const SymbolicValues others = results_of(false);
  const SymbolicValue condition = reshaped(call, call.value(0), {});
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (i >= others.size() || call.shape_of(results[i]) != call.shape_of(others[i])) {
      fail(
          "its condition depends on the graph's inputs, and its branches give different shapes; if "
          "one of those is a setting, pass --fix NAME=VALUE");
    }
    results[i] = call("Where", {condition, results[i], others[i]});
  }
  return results;
}

bool goes_on(const SymbolicValue& condition) {
  const auto* constant = std::get_if<Constant>(&condition);
  if (constant == nullptr || (*constant)->values.size() != 1) {
    fail("how often it runs depends on the graph's inputs; export it with a fixed count of steps");
  }
  return (*constant)->values[0] != 0;
}

// The body is written out once for each round.
SymbolicValues loop(const Call& call) {
  const Graph& body = subgraph_of(call, "body");
  SymbolicValues state = call.inputs;  // the round, the condition, and the values that are carried
  if (state.size() < 2 || body.outputs.size() + 1 < state.size()) fail("its body lacks outputs");
  const auto is_blocked = [](const SymbolicValue& one) {
    return std::holds_alternative<Blocked>(one);
  };
  if (std::ranges::any_of(state, is_blocked)) {  // the body may hold further obstacles
    call.run_subgraph(body, SymbolicValues(state.size(), Blocked{}));
    throw Blocked{};
  }
  if (!call.has_input(1)) state[1] = make_number(1, ElementType::boolean);
  const double rounds = call.has_input(0) ? call.scalar(0) : std::numeric_limits<double>::max();
  std::vector<SymbolicValues> histories(body.outputs.size() + 1 - state.size());
  for (std::int64_t round = 0; double(round) < rounds && goes_on(state[1]); ++round) {
    state[0] = make_number(static_cast<double>(round), ElementType::int64);
    const SymbolicValues results = call.run_subgraph(body, state);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (is_blocked(results[i])) throw Blocked{};
      if (i + 1 >= state.size()) {
        histories[i + 1 - state.size()].push_back(results[i]);
      } else {  // as in ONNX Runtime, the body's condition counts even if the node has none
        state[i + 1] = results[i];
      }
    }
  }
  SymbolicValues results(state.begin() + 2, state.end());
  for (SymbolicValues& history : histories) {
    if (history.empty()) fail("it does not run at all");
    for (SymbolicValue& one : history) one = call("Unsqueeze", {one, make_list({0})});
    results.push_back(joined(call, std::move(history), 0));
  }
  return results;
}

}  // namespace

std::vector<KnownOperator> control_operators() {
  return {{"If", branch, 1, {"then_branch", "else_branch"}}, {"Loop", loop, any_count, {"body"}}};
}

}  // namespace kinglet::detail::onnx_graph
