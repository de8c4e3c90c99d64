#pragma once

#include <cstdint>
#include <vector>

namespace kinglet::detail {

enum class Operator : std::uint8_t {
  input,     // the input numbered operands[0]
  constant,  // Node::value
  add,
  subtract,
  multiply,
  divide,
  negate,
  less,
  less_equal,
  equal,
  both,
  either,
  invert,
  select,
  min,
  max,
  abs,
  sign,
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  tanh,
  sigmoid,
  erf,
  sin,
  cos,
  pow,
  floor,
};

struct Node {
  Operator op = Operator::constant;
  int operands[3] = {-1, -1, -1};  // earlier nodes
  double value = 0;
  bool operator==(const Node&) const = default;
};

// What a traced functor computes: straight-line code in no particular precision.
struct Expression {
  int input_count = 0;
  std::vector<Node> nodes;
  std::vector<int> outputs;
  bool operator==(const Expression&) const = default;
};

}  // namespace kinglet::detail
