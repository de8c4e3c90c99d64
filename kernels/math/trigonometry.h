// sin and cos. For |x| up to 1e5 in float and 1e9 in double, they are within 3.5 ulp plus
// 2^(-2 digits) |x|, which shows only next to a zero. Beyond that they lose accuracy but stay
// within [-1, 1]. An infinity gives NaN.

// sin(x + right_angles * pi / 2)
template <class L>
KINGLET_FUNCTION typename L::Vector shifted_sine(typename L::Vector x,
                                                 typename L::Vector right_angles) {
  const typename L::Vector one = L::splat(KINGLET_REAL(1.0));
  const typename L::Vector n = L::round(x * L::splat(KINGLET_REAL(0.6366197723675814)));
  // The clamp acts only beyond the accurate range.
  const typename L::Vector r =
      L::at_least(L::at_most(minus_right_angles<L>(x, n), L::splat(KINGLET_REAL(0.8))),
                  L::splat(KINGLET_REAL(-0.8)));
  const typename L::Vector square = r * r;
  const typename L::Vector sine = L::mul_add(r * square, sin_tail<L>(square), r);
  const typename L::Vector cosine = L::mul_add(square, cos_tail<L>(square), one);

  const typename L::Vector turns = (n + right_angles) * L::splat(KINGLET_REAL(0.25));
  const typename L::Vector quadrant =
      (turns - L::round(turns)) * L::splat(KINGLET_REAL(4.0));  // -2 to 2
  const typename L::Vector wave = L::select(L::abs(quadrant) == one, cosine, sine);
  return L::select(L::either(quadrant<L::zero(), quadrant> one), L::negate(wave), wave);
}

template <class L>
KINGLET_FUNCTION typename L::Vector sin_of(typename L::Vector x) {
  return L::select(x == L::zero(), x, shifted_sine<L>(x, L::zero()));  // keeps the sign of a zero
}

template <class L>
KINGLET_FUNCTION typename L::Vector cos_of(typename L::Vector x) {
  return shifted_sine<L>(x, L::splat(KINGLET_REAL(1.0)));
}
