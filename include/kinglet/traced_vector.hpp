#pragma once

#include <cstddef>
#include <kinglet/count.hpp>
#include <kinglet/detail/traced_operands.hpp>
#include <utility>

// Argument-dependent lookup finds the functions here, so they need no qualification.
namespace kinglet::traced {

/// A comparison of traced vectors, for `select`. As a number each element is 1 or 0.
template <int N>
class TracedCondition : public detail::traced::Unbranchable {
 public:
  TracedCondition() = default;
  template <std::same_as<bool> Flag>
  TracedCondition(Flag flag) : elements_(flag) {}

 private:
  friend struct detail::Tracing;
  explicit TracedCondition(detail::traced::Condition elements) : elements_(elements) {}

  detail::traced::Condition elements_;
};

/// `N` numbers of one sample, within the function of an Objective. It has every operation that a
/// functor has, element by element; numbers and vectors of size 1 are broadcast.
template <int N>
class TracedVector : public detail::traced::Unbranchable {
  static_assert(N > 0, "a traced vector has at least one element");

 public:
  /// Zeros.
  TracedVector() : TracedVector(0) {}
  /// From a number, a condition or a vector of size 1.
  template <detail::TracedOrNumber Other>
  TracedVector(const Other& other) {
    static_assert(detail::sizes_fit<N, detail::traced_size<Other>>,
                  "a traced vector can take only one of its own size, or of the size 1");
    *this = detail::Tracing::make<N>(detail::Tracing::widened<N>(other), {});
  }
  TracedVector(const TracedVector&) = default;
  /// Not to a temporary: `v[i] = 0` would change nothing.
  TracedVector& operator=(const TracedVector&) & = default;
  ~TracedVector() = default;

  [[nodiscard]] static constexpr std::size_t size() { return N; }

  /// Throws `Error` if there is no such element.
  TracedVector<1> operator[](Count index) const {
    return detail::Tracing::make<1>(detail::vectors::slice({elements_, N}, index, 1), {});
  }

 private:
  friend struct detail::Tracing;
  explicit TracedVector(detail::Traced elements) : elements_(elements) {}

  detail::Traced elements_;
};

#define KINGLET_UNARY(name, Result, Operand, expression)                       \
  template <Operand A>                                                         \
    requires detail::TracedOperands<A>                                         \
  detail::Result<A> name(const A& x) {                                         \
    return detail::Tracing::elementwise([](auto a) { return expression; }, x); \
  }
#define KINGLET_BINARY(name, Result, Operand, expression)                                 \
  template <Operand A, Operand B>                                                         \
    requires detail::TracedOperands<A, B>                                                 \
  detail::Result<A, B> name(const A& x, const B& y) {                                     \
    return detail::Tracing::elementwise([](auto a, auto b) { return expression; }, x, y); \
  }
#define KINGLET_FUNCTION_OF_ONE(name) KINGLET_UNARY(name, VectorOf, class, name(a))
#define KINGLET_ARITHMETIC(sign)                                       \
  KINGLET_BINARY(operator sign, VectorOf, class, a sign b)             \
  template <int N, detail::TracedOrNumber B>                           \
  TracedVector<N>& operator sign##=(TracedVector<N>& x, const B & y) { \
    return x = x sign y;                                               \
  }
#define KINGLET_COMPARISON(sign) KINGLET_BINARY(operator sign, ConditionOf, class, a sign b)
// The second form wins over a `using std::min`.
#define KINGLET_EXTREME(name)                                                \
  KINGLET_BINARY(name, VectorOf, class, name(a, b))                          \
  template <int N>                                                           \
  TracedVector<N> name(const TracedVector<N>& x, const TracedVector<N>& y) { \
    return name<TracedVector<N>, TracedVector<N>>(x, y);                     \
  }

// clang-format off
KINGLET_UNARY(operator+, VectorOf, class, +a)
KINGLET_UNARY(operator-, VectorOf, class, -a)
KINGLET_ARITHMETIC(+) KINGLET_ARITHMETIC(-) KINGLET_ARITHMETIC(*) KINGLET_ARITHMETIC(/)
KINGLET_COMPARISON(<) KINGLET_COMPARISON(<=) KINGLET_COMPARISON(==)
KINGLET_COMPARISON(>) KINGLET_COMPARISON(>=) KINGLET_COMPARISON(!=)
KINGLET_UNARY(operator!, ConditionOf, detail::ConditionOrFlag, !a)
KINGLET_BINARY(operator&&, ConditionOf, detail::ConditionOrFlag, a && b)
KINGLET_BINARY(operator||, ConditionOf, detail::ConditionOrFlag, a || b)
KINGLET_FUNCTION_OF_ONE(abs) KINGLET_FUNCTION_OF_ONE(floor) KINGLET_FUNCTION_OF_ONE(sqrt)
KINGLET_FUNCTION_OF_ONE(exp) KINGLET_FUNCTION_OF_ONE(expm1)
KINGLET_FUNCTION_OF_ONE(log) KINGLET_FUNCTION_OF_ONE(log1p)
KINGLET_FUNCTION_OF_ONE(tanh) KINGLET_FUNCTION_OF_ONE(sigmoid) KINGLET_FUNCTION_OF_ONE(erf)
KINGLET_FUNCTION_OF_ONE(sin) KINGLET_FUNCTION_OF_ONE(cos)
KINGLET_BINARY(pow, VectorOf, class, pow(a, b))
KINGLET_EXTREME(min) KINGLET_EXTREME(max)

template <int N> TracedVector<N>& operator++(TracedVector<N>& x) { return x += 1; }
template <int N> TracedVector<N>& operator--(TracedVector<N>& x) { return x -= 1; }
template <int N> TracedVector<N> operator++(TracedVector<N>& x, int) { return std::exchange(x, x + 1); }
template <int N> TracedVector<N> operator--(TracedVector<N>& x, int) { return std::exchange(x, x - 1); }
// clang-format on

#undef KINGLET_EXTREME
#undef KINGLET_COMPARISON
#undef KINGLET_ARITHMETIC
#undef KINGLET_FUNCTION_OF_ONE
#undef KINGLET_BINARY
#undef KINGLET_UNARY

template <detail::ConditionOrFlag Condition, class Yes, class No>
  requires detail::TracedOperands<Condition, Yes, No>
detail::VectorOf<Condition, Yes, No> select(const Condition& condition, const Yes& yes,
                                            const No& no) {
  return detail::Tracing::elementwise([](auto... all) { return detail::traced::select(all...); },
                                      condition, yes, no);
}

template <class X, class Low, class High>
  requires detail::TracedOperands<X, Low, High>
detail::VectorOf<X, Low, High> clamp(const X& x, const Low& low, const High& high) {
  return detail::Tracing::elementwise([](auto... all) { return detail::traced::clamp(all...); }, x,
                                      low, high);
}

}  // namespace kinglet::traced

namespace kinglet {
using traced::TracedVector;
}  // namespace kinglet
