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
class EagerValue;

// Naming EagerValue as an argument lets lookup find its operators for a Condition too.
template <class L, class Number = EagerValue<L>>
class Condition;

template <class L>
class EagerValue {
 public:
  using Vector = typename L::Vector;

  EagerValue() : vector_(L::zero()) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  EagerValue(Number number)  // implicit, so that literals mix with values
      : vector_(Vector::of(L::splat(static_cast<typename L::Real>(number)).raw)) {}
  explicit EagerValue(Vector vector) : vector_(vector) {}

  [[nodiscard]] Vector vector() const { return vector_; }

  friend EagerValue operator+(EagerValue x) { return x; }
  friend EagerValue operator-(EagerValue x) { return EagerValue(L::negate(x.vector_)); }
  friend EagerValue operator+(EagerValue a, EagerValue b) {
    return EagerValue(a.vector_ + b.vector_);
  }
  friend EagerValue operator-(EagerValue a, EagerValue b) {
    return EagerValue(a.vector_ - b.vector_);
  }
  friend EagerValue operator*(EagerValue a, EagerValue b) {
    return EagerValue(a.vector_ * b.vector_);
  }
  friend EagerValue operator/(EagerValue a, EagerValue b) {
    return EagerValue(a.vector_ / b.vector_);
  }
  friend EagerValue& operator+=(EagerValue& a, EagerValue b) { return a = a + b; }
  friend EagerValue& operator-=(EagerValue& a, EagerValue b) { return a = a - b; }
  friend EagerValue& operator*=(EagerValue& a, EagerValue b) { return a = a * b; }
  friend EagerValue& operator/=(EagerValue& a, EagerValue b) { return a = a / b; }
  friend EagerValue& operator++(EagerValue& x) { return x += 1; }
  friend EagerValue& operator--(EagerValue& x) { return x -= 1; }
  friend EagerValue operator++(EagerValue& x, int) { return std::exchange(x, x + 1); }
  friend EagerValue operator--(EagerValue& x, int) { return std::exchange(x, x - 1); }

  friend Condition<L> operator<(EagerValue a, EagerValue b) {
    return Condition<L>(a.vector_ < b.vector_);
  }
  friend Condition<L> operator<=(EagerValue a, EagerValue b) {
    return Condition<L>(a.vector_ <= b.vector_);
  }
  friend Condition<L> operator>(EagerValue a, EagerValue b) { return b < a; }
  friend Condition<L> operator>=(EagerValue a, EagerValue b) { return b <= a; }
  friend Condition<L> operator==(EagerValue a, EagerValue b) {
    return Condition<L>(a.vector_ == b.vector_);
  }
  friend Condition<L> operator!=(EagerValue a, EagerValue b) { return !(a == b); }

  friend EagerValue select(Condition<L> condition, EagerValue yes, EagerValue no) {
    return EagerValue(L::select(condition.mask(), yes.vector_, no.vector_));
  }
  friend EagerValue min(EagerValue a, EagerValue b) {
    return EagerValue(min_of<L>(a.vector_, b.vector_));
  }
  friend EagerValue max(EagerValue a, EagerValue b) {
    return EagerValue(max_of<L>(a.vector_, b.vector_));
  }
  friend EagerValue abs(EagerValue x) { return EagerValue(L::abs(x.vector_)); }
  friend EagerValue sqrt(EagerValue x) { return EagerValue(L::sqrt(x.vector_)); }
  friend EagerValue exp(EagerValue x) { return EagerValue(exp_of<L>(x.vector_)); }
  friend EagerValue expm1(EagerValue x) { return EagerValue(expm1_of<L>(x.vector_)); }
  friend EagerValue log(EagerValue x) { return EagerValue(log_of<L>(x.vector_)); }
  friend EagerValue log1p(EagerValue x) { return EagerValue(log1p_of<L>(x.vector_)); }
  friend EagerValue tanh(EagerValue x) { return EagerValue(tanh_of<L>(x.vector_)); }
  friend EagerValue sigmoid(EagerValue x) { return EagerValue(sigmoid_of<L>(x.vector_)); }
  friend EagerValue erf(EagerValue x) { return EagerValue(erf_of<L>(x.vector_)); }
  friend EagerValue sin(EagerValue x) { return EagerValue(sin_of<L>(x.vector_)); }
  friend EagerValue cos(EagerValue x) { return EagerValue(cos_of<L>(x.vector_)); }
  friend EagerValue floor(EagerValue x) { return EagerValue(floor_of<L>(x.vector_)); }
  friend EagerValue clamp(EagerValue x, EagerValue low, EagerValue high) {
    const EagerValue raised = select(x < low, low, x);
    return select(raised > high, high, raised);
  }
  friend EagerValue pow(EagerValue x, EagerValue y) {
    return EagerValue(pow_of<L>(x.vector_, y.vector_));
  }

  // An exponent that is a whole number, of whatever type, is repeated multiplication. Inlined, the
  // tests and the loop fold away.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  KINGLET_ALWAYS_INLINE friend EagerValue pow(EagerValue base, Number number) {
    const auto exponent = static_cast<double>(number);
    const double size = exponent < 0 ? -exponent : exponent;
    if (!is_finite_number(exponent) || size > 0x1p53) return pow(base, EagerValue(number));
    auto bits = static_cast<std::uint64_t>(size);
    if (static_cast<double>(bits) < size) return pow(base, EagerValue(number));
    EagerValue square = exponent < 0 ? 1 / base : base;
    EagerValue power = 1;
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

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
