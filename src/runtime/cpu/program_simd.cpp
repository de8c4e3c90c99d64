#include <algorithm>
#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/lanes/host.h"
#include "src/runtime/cpu/program.hpp"
#include "src/runtime/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/runtime/cpu/program_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinglet::detail::HWY_NAMESPACE {
namespace {

#include "kernels/lanes/highway.h"
#include "kernels/math/all.h"
#include "kernels/math/operators.h"

// The values that one step reads, in order. A constant is one vector that is read again and again.
template <class T>
struct Source {
  const T* next;
  std::size_t stride;
};

// The same stretch of every array.
template <class T>
struct Block {
  using L = HighwayLanes<T>;

  const ProgramCode<T>& code;
  const T* const* inputs;
  T* const* outputs;
  T* scratch;
  std::size_t start;
  std::size_t size;

  [[nodiscard]] HWY_INLINE T* destination(Place place) const {
    const auto index = static_cast<std::size_t>(place.index);
    return place.kind == Place::output ? outputs[index] + start : scratch + index * code.block_size;
  }

  [[nodiscard]] HWY_INLINE Source<T> source(Place place) const {
    const auto index = static_cast<std::size_t>(place.index);
    if (place.kind == Place::constant) return {code.constants[index].lanes.data(), 0};
    return {place.kind == Place::input ? inputs[index] + start : destination(place), L::lanes};
  }
};

// How the two types in the list of operators are kept in memory.
template <class L>
struct StoredVector {
  KINGLET_FUNCTION typename L::Vector decode(typename L::Vector stored) { return stored; }
  KINGLET_FUNCTION typename L::Vector encode(typename L::Vector value) { return value; }
};

template <class L>
struct StoredMask {
  KINGLET_FUNCTION typename L::Mask decode(typename L::Vector stored) { return stored > L::zero(); }
  KINGLET_FUNCTION typename L::Vector encode(typename L::Mask mask) {
    return L::keep(mask, L::splat(1));
  }
};

// A loop of one or two instructions would spend most of its time on its counters.
template <class T, bool is_cheap, auto function, class Result, class... Operands>
struct Loop {
  using L = HighwayLanes<T>;

  static HWY_INLINE void run(const Block<T>& block, const SlotStep& step) {
    run(block, step, std::index_sequence_for<Operands...>());
  }

  template <std::size_t... i>
  static HWY_INLINE void run(const Block<T>& block, const SlotStep& step,
                             std::index_sequence<i...> /*operands*/) {
    Source<T> sources[] = {block.source(step.operands[i])...};
    T* to = block.destination(step.result);
    const T* const end = to + block.size;
    constexpr std::size_t unrolled = ProgramCode<T>::unrolled;
    for (; is_cheap && std::size_t(end - to) >= unrolled * L::lanes; to += unrolled * L::lanes) {
      KINGLET_UNROLL
      for (std::size_t turn = 0; turn < unrolled; ++turn) {
        const std::size_t at = turn * L::lanes;
        L::store(to + at,
                 Result::encode(function(Operands::decode(L::load(sources[i].next + at))...)));
      }
      ((sources[i].next += unrolled * sources[i].stride), ...);
    }
    for (; to != end; to += L::lanes) {
      L::store(to, Result::encode(function(Operands::decode(L::load(sources[i].next))...)));
      ((sources[i].next += sources[i].stride), ...);
    }
  }
};

constexpr bool is_cheap(Operator op) {
  return op == Operator::add || op == Operator::subtract || op == Operator::multiply;
}

#define KINGLET_PAIR(inner, outer, is_subtracted, result)                             \
  template <class Vector>                                                             \
  HWY_INLINE Vector inner##_##outer##_##is_subtracted(Vector a, Vector b, Vector c) { \
    return result;                                                                    \
  }
KINGLET_OPERATOR_PAIRS(KINGLET_PAIR)
#undef KINGLET_PAIR

template <class T>
HWY_INLINE void run_pair(const Block<T>& block, const SlotStep& step) {
  using L = HighwayLanes<T>;
  using Vector = StoredVector<L>;
#define KINGLET_CASE(inner, outer, is_subtracted, result)                                       \
  case pair_number(Operator::inner, Operator::outer, is_subtracted):                            \
    return Loop<T, true, inner##_##outer##_##is_subtracted<typename L::Vector>, Vector, Vector, \
                Vector, Vector>::run(block, step);
  switch (step.pair) {
    KINGLET_OPERATOR_PAIRS(KINGLET_CASE)
    default:
      return;
  }
#undef KINGLET_CASE
}

template <class T>
void interpret(const ProgramCode<T>& code, const T* const* inputs, T* const* outputs,
               std::size_t count, T* scratch) {
  using L = HighwayLanes<T>;
  using Vector = StoredVector<L>;
  using Mask = StoredMask<L>;
  for (std::size_t start = 0; start < count; start += code.block_size) {
    const std::size_t size = std::min(code.block_size, count - start);
    const Block<T> block{code, inputs, outputs, scratch, start, size};
    for (const SlotStep& step : code.steps) {
      if (step.pair != 0) {
        run_pair(block, step);
        continue;
      }
#define KINGLET_CASE(name, function, ...)                                       \
  case Operator::name:                                                          \
    Loop<T, is_cheap(Operator::name), function, __VA_ARGS__>::run(block, step); \
    break;
      switch (step.op) {
        KINGLET_OPERATORS(KINGLET_CASE)
        case Operator::input:
        case Operator::constant:
          Loop<T, true, Vector::decode, Vector, Vector>::run(block, step);
          break;
      }
#undef KINGLET_CASE
    }
  }
}

}  // namespace
}  // namespace kinglet::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinglet::detail {

template <class T>
Interpreter<T> interpreter_for(InstructionSet set) {
  return KINGLET_FOR_INSTRUCTION_SET(set, interpret<T>);
}

template Interpreter<float> interpreter_for<float>(InstructionSet set);
template Interpreter<double> interpreter_for<double>(InstructionSet set);

}  // namespace kinglet::detail
#endif
