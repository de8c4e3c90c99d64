#include "src/expression/builder.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

namespace kinglet::detail {
namespace {

bool is_commutative(Operator op) {
  return op == Operator::add || op == Operator::multiply || op == Operator::equal ||
         op == Operator::both || op == Operator::either;
}

// Depth first, without recursion: a sum over a whole sample is a long chain. A node with no
// operands is asked for once.
template <class NodeAt>
Expression collect(std::span<const int> outputs, const NodeAt& node_at) {
  Expression result;
  std::unordered_map<int, int> positions;
  const auto position = [&](int index) {
    const auto found = positions.find(index);
    return found == positions.end() ? -1 : found->second;
  };
  for (const int output : outputs) {
    std::vector<int> path{output};
    while (position(output) < 0) {
      Node last = node_at(path.back());
      const std::span operands = operands_of(last);
      const auto missing = std::ranges::find(operands, -1, position);
      if (missing != operands.end()) {
        path.push_back(*missing);
        continue;
      }
      std::ranges::transform(operands, std::begin(last.operands), position);
      positions[path.back()] = static_cast<int>(result.nodes.size());
      result.nodes.push_back(last);
      path.pop_back();
    }
    result.outputs.push_back(position(output));
  }
  return result;
}

}  // namespace

std::span<const int> operands_of(const Node& node) {
  if (node.op == Operator::input) return {};
  return {std::begin(node.operands), std::ranges::find(node.operands, -1)};
}

int ExpressionBuilder::input(int index) { return intern({Operator::input, {index, -1, -1}}); }

int ExpressionBuilder::constant(double value) {
  return intern({Operator::constant, {-1, -1, -1}, value});
}

int ExpressionBuilder::apply(Operator op, int a, int b, int c) {
  const int simpler = shortcut(op, a, b, c);
  return simpler >= 0 ? simpler : intern({op, {a, b, c}});
}

std::vector<int> ExpressionBuilder::call(const Expression& function,
                                         std::span<const int> arguments) {
  std::vector<int> copies;
  copies.reserve(function.nodes.size());
  const auto copy = [&](int index) { return index < 0 ? index : copies[std::size_t(index)]; };
  for (const auto& [op, from, value] : function.nodes) {
    copies.push_back(op == Operator::input ? arguments[std::size_t(from[0])]
                     : op == Operator::constant
                         ? constant(value)
                         : apply(op, copy(from[0]), copy(from[1]), copy(from[2])));
  }
  return copies;
}

std::vector<int> ExpressionBuilder::call(const Expression& function) {
  std::vector<int> inputs(static_cast<std::size_t>(function.input_count));
  for (int index = 0; int& each : inputs) each = input(index++);
  return call(function, inputs);
}

bool ExpressionBuilder::is_constant(int index, double value) const {
  return node(index).op == Operator::constant && node(index).value == value;
}

int ExpressionBuilder::intern(const Node& node) {
  std::array key = std::to_array(node.operands);
  if (is_commutative(node.op) && key[0] > key[1]) std::swap(key[0], key[1]);
  const auto [entry, is_new] = known_.try_emplace(
      {node.op, key, std::bit_cast<std::uint64_t>(node.value)}, static_cast<int>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return entry->second;
}

// A node that equals the operation, or -1.
int ExpressionBuilder::shortcut(Operator op, int a, int b, int c) {
  const Node first = node(a);
  switch (op) {
    case Operator::multiply:
      if (is_constant(a, 1)) return b;
      return is_constant(b, 1) ? a : -1;
    case Operator::divide:
      return is_constant(b, 1) ? a : -1;
    case Operator::negate:
      if (first.op == Operator::constant) return constant(-first.value);
      return first.op == op ? first.operands[0] : -1;
    case Operator::invert:
      return first.op == op ? first.operands[0] : -1;
    case Operator::both:
    case Operator::either:
      return a == b ? a : -1;
    case Operator::select:
      if (b == c) return b;
      return first.op == Operator::invert ? intern({op, {first.operands[0], c, b}}) : -1;
    default:
      return -1;
  }
}

Expression ExpressionBuilder::finish(int input_count, std::span<const int> outputs) const {
  Expression result = collect(outputs, [&](int index) { return node(index); });
  result.input_count = input_count;
  return result;
}

Expression ExpressionBuilder::extract(std::span<const int> outputs,
                                      const std::function<bool(int)>& is_given,
                                      std::vector<int>& inputs) const {
  Expression result = collect(outputs, [&](int index) -> Node {
    if (!is_given(index)) return node(index);
    inputs.push_back(index);
    return {Operator::input, {static_cast<int>(inputs.size()) - 1, -1, -1}};
  });
  result.input_count = static_cast<int>(inputs.size());
  return result;
}

}  // namespace kinglet::detail
