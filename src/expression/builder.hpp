#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <kinglet/detail/expression.hpp>
#include <map>
#include <span>
#include <tuple>
#include <vector>

namespace kinglet::detail {

// The nodes that `node` reads: none for an input or a constant.
std::span<const int> operands_of(const Node& node);

// Collects nodes, each distinct one once. It simplifies only where no bit of a result changes.
class ExpressionBuilder {
 public:
  ExpressionBuilder() = default;
  // Starts with the nodes of `function`, under their own numbers.
  explicit ExpressionBuilder(const Expression& function) : nodes_(function.nodes) {}

  int input(int index);
  int constant(double value);
  int apply(Operator op, int a, int b = -1, int c = -1);
  // Applies `function` to these nodes, and returns what each of its own nodes has become.
  std::vector<int> call(const Expression& function, std::span<const int> arguments);
  std::vector<int> call(const Expression& function);  // on the inputs of the same numbers

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] Node node(int index) const { return nodes_[static_cast<std::size_t>(index)]; }
  [[nodiscard]] bool is_constant(int index, double value) const;

  // Keeps what `outputs` need, in an order that does not depend on the order of building.
  [[nodiscard]] Expression finish(int input_count, std::span<const int> outputs) const;
  // The same with inputs of its own: the nodes that are given, which `inputs` gets in their order.
  [[nodiscard]] Expression extract(std::span<const int> outputs,
                                   const std::function<bool(int)>& is_given,
                                   std::vector<int>& inputs) const;

 private:
  int intern(const Node& node);
  int shortcut(Operator op, int a, int b, int c);

  std::vector<Node> nodes_;
  std::map<std::tuple<Operator, std::array<int, 3>, std::uint64_t>, int> known_;
};

}  // namespace kinglet::detail
