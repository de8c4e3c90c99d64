#pragma once

#include <concepts>
#include <kinglet/detail/embed/kernels.hpp>
#include <kinglet/detail/fraction.hpp>
#include <type_traits>
#include <utility>

// What kinglet::embed calls a functor with. It has the operations of a traced value, with the same
// meanings, and computes them at once on a vector.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

template <class L>
class Value;

// Naming Value as an argument lets lookup find its operators for a Condition too.
template <class L, class Number = Value<L>>
class Condition;

template <class L>
class Value {
 public:
  using Vector = typename L::Vector;

  Value() : vector_(L::zero()) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Value(Number number)  // implicit, so that literals mix with values
      : vector_(Vector::of(static_cast<typename L::Real>(number))) {}
  explicit Value(Vector vector) : vector_(vector) {}

  [[nodiscard]] Vector vector() const { return vector_; }

  friend Value operator+(Value x) { return x; }
  friend Value operator-(Value x) { return Value(L::negate(x.vector_)); }
  friend Value operator+(Value a, Value b) { return Value(a.vector_ + b.vector_); }
  friend Value operator-(Value a, Value b) { return Value(a.vector_ - b.vector_); }
  friend Value operator*(Value a, Value b) { return Value(a.vector_ * b.vector_); }
  friend Value operator/(Value a, Value b) { return Value(a.vector_ / b.vector_); }
  friend Value& operator+=(Value& a, Value b) { return a = a + b; }
  friend Value& operator-=(Value& a, Value b) { return a = a - b; }
  friend Value& operator*=(Value& a, Value b) { return a = a * b; }
  friend Value& operator/=(Value& a, Value b) { return a = a / b; }
  friend Value& operator++(Value& x) { return x += 1; }
  friend Value& operator--(Value& x) { return x -= 1; }
  friend Value operator++(Value& x, int) { return std::exchange(x, x + 1); }
  friend Value operator--(Value& x, int) { return std::exchange(x, x - 1); }

  friend Condition<L> operator<(Value a, Value b) { return Condition<L>(a.vector_ < b.vector_); }
  friend Condition<L> operator<=(Value a, Value b) { return Condition<L>(a.vector_ <= b.vector_); }
  friend Condition<L> operator>(Value a, Value b) { return b < a; }
  friend Condition<L> operator>=(Value a, Value b) { return b <= a; }
  friend Condition<L> operator==(Value a, Value b) { return Condition<L>(a.vector_ == b.vector_); }
  friend Condition<L> operator!=(Value a, Value b) { return !(a == b); }

  friend Value select(Condition<L> condition, Value yes, Value no) {
    return Value(L::select(condition.mask(), yes.vector_, no.vector_));
  }
  friend Value min(Value a, Value b) { return Value(min_of<L>(a.vector_, b.vector_)); }
  friend Value max(Value a, Value b) { return Value(max_of<L>(a.vector_, b.vector_)); }
  friend Value abs(Value x) { return Value(L::abs(x.vector_)); }
  friend Value sqrt(Value x) { return Value(L::sqrt(x.vector_)); }
  friend Value exp(Value x) { return Value(exp_of<L>(x.vector_)); }
  friend Value expm1(Value x) { return Value(expm1_of<L>(x.vector_)); }
  friend Value log(Value x) { return Value(log_of<L>(x.vector_)); }
  friend Value log1p(Value x) { return Value(log1p_of<L>(x.vector_)); }
  friend Value tanh(Value x) { return Value(tanh_of<L>(x.vector_)); }
  friend Value sigmoid(Value x) { return Value(sigmoid_of<L>(x.vector_)); }
  friend Value erf(Value x) { return Value(erf_of<L>(x.vector_)); }
  friend Value sin(Value x) { return Value(sin_of<L>(x.vector_)); }
  friend Value cos(Value x) { return Value(cos_of<L>(x.vector_)); }
  friend Value pow(Value x, Value y) { return Value(pow_of<L>(x.vector_, y.vector_)); }

  // An exponent that is a whole number, of whatever type, is repeated multiplication. Inlined, the
  // tests and the loop fold away.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  [[gnu::always_inline]] friend Value pow(Value base, Number number) {
    const auto exponent = static_cast<double>(number);
    const double size = exponent < 0 ? -exponent : exponent;
    if (!is_finite_number(exponent) || size > 0x1p53) return pow(base, Value(number));
    auto bits = static_cast<std::uint64_t>(size);
    if (static_cast<double>(bits) < size) return pow(base, Value(number));
    Value square = exponent < 0 ? 1 / base : base;
    Value power = 1;
    for (; bits != 0; bits /= 2, square *= square) {
      if (bits % 2 != 0) power *= square;
    }
    return power;
  }

 private:
  Vector vector_;
};

// The result of a comparison. As a number it is 1 or 0.
template <class L, class Number>
class Condition {
 public:
  using Mask = typename L::Mask;

  Condition() : Condition(false) {}
  template <std::same_as<bool> Flag>
  Condition(Flag flag)  // implicit, so that flags mix with conditions
      : Condition(L::first_lanes(flag ? L::lanes : 0)) {}
  explicit Condition(Mask mask) : mask_(mask) {}

  // Implicit, for x * (x > 0)
  operator Number() const { return Number(L::keep(mask_, L::splat(1))); }
  [[nodiscard]] Mask mask() const { return mask_; }

  friend Condition operator!(Condition c) { return Condition(L::invert(c.mask_)); }
  friend Condition operator&&(Condition a, Condition b) {
    return Condition(L::both(a.mask_, b.mask_));
  }
  friend Condition operator||(Condition a, Condition b) {
    return Condition(L::either(a.mask_, b.mask_));
  }

 private:
  Mask mask_;
};

template <class L, class Functor>
[[gnu::flatten]] void apply_functor(typename L::Real* values, int count) {
  const Functor functor{};
  for (int i = 0; i < count; i += L::lanes) {
    Value<L> x(L::load(values + i));
    const Value<L> y = functor(x);
    L::store(values + i, y.vector());
  }
}

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
