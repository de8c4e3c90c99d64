#pragma once

#include <vector>

#include "src/graph/transforms.hpp"

namespace kinglet::detail {

// Goes back through a graph's forward operations, and has each one's rule append its gradients.
class ReversePass {
 public:
  ReversePass(Graph& graph, const WantedGradients& wanted);
  void run(ValueId output_gradient) &&;

  // The rest is for the rules, and speaks of the operation whose turn it is.

  [[nodiscard]] Graph& graph() { return graph_; }
  // The reference lasts until something is appended.
  [[nodiscard]] Operation& forward() { return graph_.operations[index_]; }
  [[nodiscard]] ValueId x(int operand = 0) { return forward().inputs[operand]; }
  [[nodiscard]] ValueId saved() { return forward().outputs.back(); }
  [[nodiscard]] ValueId dy(int output = 0) const { return dys_[output]; }  // -1 for none
  [[nodiscard]] bool wants_dx(int operand = 0) { return varies_[x(operand)]; }
  [[nodiscard]] bool wants_parameters() { return trains(forward()); }

  // Gives the forward operation a further output, laid out as its first.
  ValueId save_another();
  // Appends an operation of the backward pass with one output of this size, and returns that.
  ValueId append(const Primitive& primitive, List<ValueId> inputs, int size);
  // The same for one whose output is a term of an operand's gradient, unless that is not wanted.
  // It gets `spare` features of working memory as a second output.
  void add_dx(int operand, Operation operation, int spare = 0);
  void add_dx(const Primitive& primitive, List<ValueId> inputs, int spare = 0);
  void pass_dy_to(int operand);
  // For an operation that gives a term to each of these operands.
  void add_dxs(const List<int>& operands, const Primitive& primitive, List<ValueId> inputs);
  // Appends an operation that writes the parameters' gradient, unless that is not wanted.
  void add_parameter_gradient(const Primitive& primitive, List<ValueId> inputs);

 private:
  [[nodiscard]] bool trains(const Operation& operation) const;
  ValueId gradient_like(ValueId value);
  ValueId total_gradient(ValueId value, int layer);
  void zero_shared_parameters();
  void zero_the_rest();

  Graph& graph_;
  WantedGradients wanted_;
  int forward_count_ = 0;
  List<bool> varies_;              // with something whose gradient is wanted
  List<List<ValueId>> terms_;      // of each value's gradient, one from each reader
  std::vector<StoredRun> done_;    // parameters whose gradient is written, or is not wanted
  std::vector<StoredRun> shared_;  // parameters of more than one operation
  int index_ = 0;
  List<ValueId> dys_;
};

// One rule for each primitive.
void apply_reverse_rule(ReversePass& pass);
// The rule for a Map with several outputs or many operands: one Map that gives all gradients.
void reverse_whole_map(ReversePass& pass, op::Map map);

}  // namespace kinglet::detail
