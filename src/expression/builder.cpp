#include "src/expression/builder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace kinglet::detail {
namespace {

bool is_commutative(Operator op) {
  return op == Operator::add || op == Operator::multiply || op == Operator::equal ||
         op == Operator::both || op == Operator::either;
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
  Expression result;
  result.input_count = input_count;
  std::vector<int> positions(nodes_.size(), -1);
  const auto position = [&](int index) -> int& {
    return positions[static_cast<std::size_t>(index)];
  };

  // Depth first, without recursion: a sum over a whole sample is a long chain.
  for (const int output : outputs) {
    std::vector<int> path{output};
    while (position(output) < 0) {
      Node last = node(path.back());
      const std::span operands = operands_of(last);
      const auto missing = std::ranges::find(operands, -1, position);
      if (missing != operands.end()) {
        path.push_back(*missing);
        continue;
      }
      std::ranges::transform(operands, std::begin(last.operands), position);
      position(path.back()) = static_cast<int>(result.nodes.size());
      result.nodes.push_back(last);
      path.pop_back();
    }
    result.outputs.push_back(position(output));
  }
  return result;
}

}  // namespace kinglet::detail
