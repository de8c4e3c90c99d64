#include <algorithm>
#include <map>
#include <vector>

#include "src/expression/differentiate.hpp"
#include "src/graph/reverse.hpp"

namespace kinglet::detail {
namespace {

// Whether a result is stored for the backward pass. The rest take less time to compute again.
bool is_costly(Operator op) {
  using enum Operator;
  constexpr Operator costly[] = {divide, sqrt,    exp, expm1, log, log1p,
                                 tanh,   sigmoid, erf, sin,   cos, pow};
  return std::ranges::count(costly, op) > 0;
}

}  // namespace

void reverse_whole_map(ReversePass& pass, op::Map map) {
  const Expression forward = pass.graph().functions[map.function];
  ExpressionBuilder builder;
  const std::vector<int> copies = builder.call(forward);
  const int forward_size = builder.size();

  Adjoints adjoints(builder);
  std::map<int, ValueId> stored;  // what holds a node
  std::vector<int> outputs;
  for (int index = 0; const int output : forward.outputs) {
    outputs.push_back(copies[static_cast<std::size_t>(output)]);
    stored[outputs.back()] = pass.forward().outputs[index];
    if (pass.dy(index) >= 0) {
      const int dy = builder.input(forward.input_count + index);
      stored[dy] = pass.dy(index);
      adjoints.add(outputs.back(), dy);
    }
    ++index;
  }
  for (int node = forward_size - 1; node >= 0; --node) adjoints.propagate(node);

  List<int> operands;
  std::vector<int> gradients;
  for (int operand = 0; operand < forward.input_count; ++operand) {
    stored[builder.input(operand)] = pass.x(operand);
    const int gradient = adjoints.total(builder.input(operand));
    if (gradient == vanishes || !pass.wants_dx(operand)) continue;
    operands.push_back(operand);
    gradients.push_back(gradient);
  }
  if (operands.empty()) return;

  std::vector<int> given;
  const auto is_given = [&](int node) {
    return stored.contains(node) || (node < forward_size && is_costly(builder.node(node).op));
  };
  const int backward =
      pass.graph().functions.push_back(builder.extract(gradients, is_given, given));
  List<ValueId> inputs;
  for (const int node : given) {
    if (!stored.contains(node)) outputs.push_back(node);
    inputs.push_back(stored.contains(node) ? stored[node] : pass.save_another());
  }
  pass.forward().primitive =
      op::Map{pass.graph().functions.push_back(builder.finish(forward.input_count, outputs))};
  pass.add_dxs(operands, op::Map{backward}, inputs);
}

}  // namespace kinglet::detail
