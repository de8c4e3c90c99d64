// x^y, for a positive normal x and a finite y below 1e30.
template <class L>
KINGLET_FUNCTION typename L::Vector ordinary_power(typename L::Vector x, typename L::Vector y) {
  typename L::Vector exponent = L::zero();
  const typename L::Vector log2_mantissa =
      log_of_mantissa<L>(x, &exponent) * L::splat(KINGLET_REAL(1.4426950408889634));
  // y log2(x) = large + small. The first is exact, or its rounding would cost hundreds of ulp.
  const typename L::Vector short_y =
      L::round(y * L::splat(KINGLET_REAL(4096.0))) * L::splat(KINGLET_REAL(0.000244140625));
  const typename L::Vector large = short_y * exponent;
  const typename L::Vector small = L::mul_add(y, log2_mantissa, (y - short_y) * exponent);

  const typename L::Vector limit =
      L::digits == 24 ? L::splat(KINGLET_REAL(200.0)) : L::splat(KINGLET_REAL(2000.0));
  const typename L::Vector n =
      L::at_least(L::at_most(L::round(large + small), limit), L::negate(limit));
  const typename L::Vector one = L::splat(KINGLET_REAL(1.0));
  const typename L::Vector rest = L::at_least(L::at_most((large - n) + small, one), L::negate(one));
  return times_power_of_two<L>(
      expm1_near_zero<L>(rest * L::splat(KINGLET_REAL(0.6931471805599453))) + one, n);
}

// Any x and y, with the special cases of C's pow; within 2 + 1.5 |y| ulp.
template <class L>
KINGLET_FUNCTION typename L::Vector pow_of(typename L::Vector x, typename L::Vector y) {
  const typename L::Vector zero = L::zero();
  const typename L::Vector one = L::splat(KINGLET_REAL(1.0));
  // An even number, and enough to take every base but 1 to zero or infinity.
  const typename L::Vector huge = L::splat(KINGLET_REAL(1.0e20));
  y = L::at_least(L::at_most(y, huge), L::negate(huge));

  const typename L::Vector base = L::abs(x);
  typename L::Vector power = ordinary_power<L>(base, y);
  power = L::select(base == zero, L::keep(y < zero, L::infinity()), power);
  power = L::select(base == L::infinity(), L::keep(y > zero, L::infinity()), power);

  const typename L::Vector halved = y * L::splat(KINGLET_REAL(0.5));
  const typename L::Mask is_odd = L::abs(halved - L::round(halved)) == L::splat(KINGLET_REAL(0.5));
  power = L::select(is_odd, L::copy_sign(power, x), power);

  const typename L::Mask is_complex =
      L::both(L::both(x < zero, L::is_finite(x)), L::invert(L::round(y) == y));
  const typename L::Mask has_nan = L::either(L::is_nan(x), L::is_nan(y));
  power = L::select(L::either(is_complex, has_nan), L::not_a_number(), power);
  return L::select(L::either(y == zero, x == one), one, power);
}
