#pragma once

#include <array>
#include <cstdint>
#include <kinglet/detail/expression.hpp>
#include <vector>

namespace kinglet::detail {

// Where a block of values lives.
struct Place {
  enum Kind : std::uint8_t { input, output, slot, constant };
  Kind kind = slot;
  int index = 0;
};

// Operator::input copies its one operand.
struct SlotStep {
  Operator op = Operator::input;
  Place result;
  std::array<Place, 3> operands;
};

// An expression as steps over a few reused slots. No step writes an output before the last one
// that reads an input, so any output may be any input's memory.
struct SlotCode {
  std::vector<SlotStep> steps;
  std::vector<double> constants;
  int slot_count = 0;
};

SlotCode make_slot_code(const Expression& expression);

}  // namespace kinglet::detail
