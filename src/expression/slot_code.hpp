#pragma once

#include <array>
#include <cstdint>
#include <kinglet/detail/expression.hpp>
#include <span>
#include <vector>

namespace kinglet::detail {

// Where a block of values lives.
struct Place {
  enum Kind : std::uint8_t { input, output, slot, constant };
  Kind kind = slot;
  int index = 0;
};

// X(inner, outer, whether the inner result is subtracted, result) for two operators in one step,
// which saves a store and a load. Each rounds as it would alone.
#define KINGLET_OPERATOR_PAIRS(X)        \
  X(multiply, add, false, a* b + c)      \
  X(multiply, subtract, false, a* b - c) \
  X(multiply, subtract, true, c - a * b) \
  X(multiply, multiply, false, a* b* c)  \
  X(add, multiply, false, (a + b) * c)   \
  X(add, add, false, a + b + c)

constexpr int pair_number(Operator inner, Operator outer, bool is_subtracted) {
  return (static_cast<int>(inner) * 256 + static_cast<int>(outer)) * 2 + (is_subtracted ? 1 : 0);
}

// Operator::input copies its one operand.
struct SlotStep {
  Operator op = Operator::input;
  Place result;
  std::array<Place, 3> operands;
  int pair = 0;  // a pair_number, in place of `op`
};

// An expression as steps over a few reused slots. No step writes an output before the last one
// that reads an input in the same memory.
struct SlotCode {
  std::vector<SlotStep> steps;
  std::vector<double> constants;
  int slot_count = 0;
};

// Inputs and outputs with equal numbers here are the same memory. With none, any of them may be.
struct OperandMemory {
  std::span<const int> inputs = {};
  std::span<const int> outputs = {};
};

SlotCode make_slot_code(const Expression& expression, OperandMemory memory = {});

}  // namespace kinglet::detail
