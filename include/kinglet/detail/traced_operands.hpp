#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <kinglet/detail/trace.hpp>
#include <type_traits>

namespace kinglet::traced {
template <int N>
class TracedVector;
template <int N>
class TracedCondition;
}  // namespace kinglet::traced

// What lies between the types of traced vectors and the trace of an objective.
namespace kinglet::detail {

// A traced vector without its type. `elements` stands for each of them alike.
struct AnyVector {
  Traced elements;
  int size = 0;
};

enum class VectorFunction {
  sum,
  max,
  logsumexp,
  softmax,
  log_softmax,
  detach,
  normal_noise,
  uniform_noise
};

// Each of these adds to the objective that this thread is tracing.
namespace vectors {

// A name of its own for a result, so that a derivative can tell it from an equal one that was
// written elsewhere. Outside an objective, a number stays as it is.
Traced named(Traced result, std::initializer_list<Traced> written_from);
Traced broadcast(Traced scalar, int size);
Traced slice(AnyVector vector, std::int64_t first, int size);
Traced concat(std::initializer_list<AnyVector> parts);
Traced apply(VectorFunction function, AnyVector vector);
Traced pick(AnyVector vector, Traced index);
Traced derivative(AnyVector of, AnyVector by, std::int64_t index);
Traced gradient(Traced of, AnyVector by);

}  // namespace vectors

// 0 for a number, and -1 for what cannot be an operand.
template <class Type>
inline constexpr int traced_size = std::is_arithmetic_v<Type> ? 0 : -1;
template <int N>
inline constexpr int traced_size<kinglet::traced::TracedVector<N>> = N;
template <int N>
inline constexpr int traced_size<kinglet::traced::TracedCondition<N>> = N;

template <class Type>
concept TracedOrNumber = traced_size<Type> >= 0;

template <class Type>
concept ConditionOrFlag = std::same_as<Type, bool> ||
                          std::same_as<Type, kinglet::traced::TracedCondition<traced_size<Type>>>;

template <class... Types>
concept TracedOperands = (TracedOrNumber<Types> && ...) && ((traced_size<Types> > 0) || ...);

// The first above 1, so that `a += b` with sizes that do not fit gives no second error.
template <class... Types>
inline constexpr int broadcast_size = [] {
  int size = 1;
  ((size = size == 1 && traced_size<Types> > 1 ? traced_size<Types> : size), ...);
  return size;
}();

template <class... Types>
using VectorOf = kinglet::traced::TracedVector<broadcast_size<Types...>>;
template <class... Types>
using ConditionOf = kinglet::traced::TracedCondition<broadcast_size<Types...>>;

template <int Size, int... Sizes>
inline constexpr bool sizes_fit = ((Sizes <= 1 || Sizes == Size) && ...);

// The library's way into traced vectors and conditions.
struct Tracing {
  template <class Operand>
  static AnyVector open(const Operand& operand) {
    if constexpr (traced_size<Operand> == 0) {
      return {operand, 1};
    } else {
      return {operand.elements_, traced_size<Operand>};
    }
  }

  template <int N>
  static kinglet::traced::TracedVector<N> make(Traced elements,
                                               std::initializer_list<Traced> written_from) {
    return kinglet::traced::TracedVector<N>(vectors::named(elements, written_from));
  }

  // `function` takes what a functor does: values, and conditions for conditions and flags.
  template <class Function, class... Operands>
  static auto elementwise(Function function, const Operands&... operands) -> std::conditional_t<
      std::same_as<decltype(function(std::conditional_t<ConditionOrFlag<Operands>,
                                                        traced::Condition, Traced>()...)),
                   traced::Condition>,
      ConditionOf<Operands...>, VectorOf<Operands...>> {
    constexpr int size = broadcast_size<Operands...>;
    static_assert(
        sizes_fit<size, traced_size<Operands>...>,
        "traced vectors combine element by element, so they need one size, or the size 1");
    const auto result = function(widened<size>(operands)...);
    if constexpr (std::same_as<decltype(result), const traced::Condition>) {
      return ConditionOf<Operands...>(result);
    } else {
      return make<size>(result, {open(operands).elements...});
    }
  }

  template <int Size, class Operand>
  static auto widened(const Operand& operand) {
    if constexpr (std::same_as<Operand, bool>) {
      return traced::Condition(operand);
    } else if constexpr (traced_size<Operand> == 0) {
      return Traced(operand);
    } else if constexpr (traced_size<Operand> == Size) {
      return operand.elements_;
    } else if constexpr (ConditionOrFlag<Operand>) {
      return vectors::broadcast(operand.elements_, Size) > 0;
    } else {
      return vectors::broadcast(operand.elements_, Size);
    }
  }
};

}  // namespace kinglet::detail
