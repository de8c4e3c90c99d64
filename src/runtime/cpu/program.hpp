#pragma once

#include <array>
#include <cstddef>
#include <kinglet/detail/expression.hpp>
#include <vector>

#include "src/expression/slot_code.hpp"
#include "src/runtime/cpu/instruction_set.hpp"

namespace kinglet::detail {

template <class T>
struct ProgramCode {
  static constexpr std::size_t unrolled = 4;  // vectors in a turn of a cheap operator's loop

  // One value in every lane of that many of the widest vectors.
  struct alignas(64) Constant {
    std::array<T, unrolled * 64 / sizeof(T)> lanes;
  };

  std::vector<SlotStep> steps;
  std::vector<Constant> constants;
  std::size_t block_size = 0;  // values in a slot
};

template <class T>
using Interpreter = void (*)(const ProgramCode<T>& code, const T* const* inputs, T* const* outputs,
                             std::size_t count, T* scratch);

template <class T>
Interpreter<T> interpreter_for(InstructionSet set);

// Runs an expression over arrays, an operation at a time, in blocks that stay in the L1 cache.
template <class T>
class Program {
 public:
  Program(const Expression& expression, InstructionSet set, OperandMemory memory = {});

  // In values of T: a whole number of cache lines, perhaps none.
  [[nodiscard]] std::size_t scratch_size() const { return scratch_size_; }

  // Each array holds `count` values, a multiple of the set's lane count. An output may be the same
  // array as an input, as far as `memory` said, but not as another output. The caller flushes
  // subnormals.
  void run(const T* const* inputs, T* const* outputs, std::size_t count, T* scratch) const {
    interpret_(code_, inputs, outputs, count, scratch);
  }

 private:
  ProgramCode<T> code_;
  std::size_t scratch_size_ = 0;
  Interpreter<T> interpret_;
};

extern template class Program<float>;
extern template class Program<double>;

}  // namespace kinglet::detail
