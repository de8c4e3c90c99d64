#include "src/runtime/cpu/program.hpp"

#include <algorithm>
#include <utility>

namespace kinglet::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t block_budget = 16384;  // half of the smallest L1 cache

// Each step has a fixed cost, so blocks do not shrink further when there are very many arrays.
std::size_t block_bytes(std::size_t arrays) {
  return std::clamp<std::size_t>(block_budget / cache_line / arrays / 4 * 4, 16, 32) * cache_line;
}

}  // namespace

template <class T>
Program<T>::Program(const Expression& expression, InstructionSet set, OperandMemory memory)
    : interpret_(interpreter_for<T>(set)) {
  SlotCode slot_code = make_slot_code(expression, memory);
  code_.steps = std::move(slot_code.steps);
  for (const double constant : slot_code.constants) {
    code_.constants.emplace_back().lanes.fill(static_cast<T>(constant));
  }
  const auto slots = static_cast<std::size_t>(slot_code.slot_count);
  const auto inputs = static_cast<std::size_t>(expression.input_count);
  code_.block_size = block_bytes(slots + inputs + expression.outputs.size()) / sizeof(T);
  scratch_size_ = slots * code_.block_size;
}

template class Program<float>;
template class Program<double>;

}  // namespace kinglet::detail
