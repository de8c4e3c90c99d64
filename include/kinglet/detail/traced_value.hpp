#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <kinglet/detail/expression.hpp>
#include <type_traits>
#include <utility>

// A namespace of its own, so that only argument-dependent lookup finds `min`, `exp` and the rest.
namespace kinglet::detail::traced {

template <class>
inline constexpr bool can_branch = false;

// Refuses `if`, `?:` and `while`: one trace stands for every input, so it cannot pick a branch.
struct Unbranchable {
  template <class Delayed = void>
  explicit operator bool() const {
    static_assert(
        can_branch<Delayed>,
        "a functor or an objective cannot branch on a value: use select(condition, a, b), "
        "not if or ?:");
    return false;
  }
};

// What a functor is called with: a number, or a node of the trace that this thread is recording.
class Value : public Unbranchable {
 public:
  constexpr Value() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr Value(Number number)  // implicit, so that literals mix with values
      : number_(static_cast<double>(number)) {}

 private:
  friend class Recording;
  double number_ = 0;
  std::uint64_t recording_ = 0;  // 0 for a number
  int node_ = -1;
};

Value record(Operator op, std::initializer_list<Value> operands);

// The result of a comparison. As a number it is 1 or 0.
class Condition : public Unbranchable {
 public:
  Condition() : Condition(false) {}
  template <std::same_as<bool> Flag>
  Condition(Flag flag)  // implicit, so that flags mix with conditions
      : mask_(record(Operator::less, {0, flag})) {}
  Condition(Operator op, std::initializer_list<Value> operands) : mask_(record(op, operands)) {}

  // Implicit, for x * (x > 0)
  operator Value() const { return record(Operator::select, {mask_, 1, 0}); }
  [[nodiscard]] Value mask() const { return mask_; }

 private:
  Value mask_;
};

inline Value operator+(Value x) { return x; }
inline Value operator-(Value x) { return record(Operator::negate, {x}); }
inline Value operator+(Value a, Value b) { return record(Operator::add, {a, b}); }
inline Value operator-(Value a, Value b) { return record(Operator::subtract, {a, b}); }
inline Value operator*(Value a, Value b) { return record(Operator::multiply, {a, b}); }
inline Value operator/(Value a, Value b) { return record(Operator::divide, {a, b}); }
inline Value& operator+=(Value& a, Value b) { return a = a + b; }
inline Value& operator-=(Value& a, Value b) { return a = a - b; }
inline Value& operator*=(Value& a, Value b) { return a = a * b; }
inline Value& operator/=(Value& a, Value b) { return a = a / b; }
inline Value& operator++(Value& x) { return x += 1; }
inline Value& operator--(Value& x) { return x -= 1; }
inline Value operator++(Value& x, int) { return std::exchange(x, x + 1); }
inline Value operator--(Value& x, int) { return std::exchange(x, x - 1); }

inline Condition operator!(Condition c) { return {Operator::invert, {c.mask()}}; }
inline Condition operator&&(Condition a, Condition b) {
  return {Operator::both, {a.mask(), b.mask()}};
}
inline Condition operator||(Condition a, Condition b) {
  return {Operator::either, {a.mask(), b.mask()}};
}
// Without these the built-in operators would match a flag and a condition just as well.
inline Condition operator&&(bool flag, Condition c) { return flag ? c : Condition(false); }
inline Condition operator&&(Condition c, bool flag) { return flag && c; }
inline Condition operator||(bool flag, Condition c) { return flag ? Condition(true) : c; }
inline Condition operator||(Condition c, bool flag) { return flag || c; }

inline Condition operator<(Value a, Value b) { return {Operator::less, {a, b}}; }
inline Condition operator<=(Value a, Value b) { return {Operator::less_equal, {a, b}}; }
inline Condition operator>(Value a, Value b) { return b < a; }
inline Condition operator>=(Value a, Value b) { return b <= a; }
inline Condition operator==(Value a, Value b) { return {Operator::equal, {a, b}}; }
inline Condition operator!=(Value a, Value b) { return !(a == b); }

inline Value select(Condition condition, Value yes, Value no) {
  return record(Operator::select, {condition.mask(), yes, no});
}
inline Value min(Value a, Value b) { return record(Operator::min, {a, b}); }
inline Value max(Value a, Value b) { return record(Operator::max, {a, b}); }
inline Value abs(Value x) { return record(Operator::abs, {x}); }
inline Value sqrt(Value x) { return record(Operator::sqrt, {x}); }
inline Value exp(Value x) { return record(Operator::exp, {x}); }
inline Value expm1(Value x) { return record(Operator::expm1, {x}); }
inline Value log(Value x) { return record(Operator::log, {x}); }
inline Value log1p(Value x) { return record(Operator::log1p, {x}); }
inline Value tanh(Value x) { return record(Operator::tanh, {x}); }
inline Value sigmoid(Value x) { return record(Operator::sigmoid, {x}); }
inline Value erf(Value x) { return record(Operator::erf, {x}); }
inline Value sin(Value x) { return record(Operator::sin, {x}); }
inline Value cos(Value x) { return record(Operator::cos, {x}); }
inline Value floor(Value x) { return record(Operator::floor, {x}); }
// Not through min and max, which would halve the derivative at a bound.
inline Value clamp(Value x, Value low, Value high) {
  const Value raised = select(x < low, low, x);
  return select(raised > high, high, raised);
}

// An exponent that is a whole number, of whatever type, is recorded as repeated multiplication.
Value pow(Value base, Value exponent);

}  // namespace kinglet::detail::traced
