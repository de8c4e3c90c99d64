// The S-shaped functions. None leaves its range, and each reaches its limits exactly.

// Any x; within 7 ulp in float and 3.5 in double.
template <class L>
KINGLET_FUNCTION typename L::Vector tanh_of(typename L::Vector x) {
  const typename L::Vector one = L::splat(KINGLET_REAL(1.0));
  if (L::digits == 24) {
    // With only the square clamped, the fraction grows as x beyond the fit, into the last clamp.
    const typename L::Vector square = L::at_most(x * x, L::splat(KINGLET_REAL(68.0)));
    const typename L::Vector fraction = x * tanh_numerator<L>(square) / tanh_denominator<L>(square);
    return L::at_least(L::at_most(fraction, one), L::splat(KINGLET_REAL(-1.0)));
  }
  const typename L::Vector size = L::at_most(L::abs(x), L::splat(KINGLET_REAL(20.0)));
  const typename L::Vector grown = expm1_of<L>(size + size);
  return L::copy_sign(grown / (grown + L::splat(KINGLET_REAL(2.0))), x);
}

// 1 / (1 + exp(-x)). Any x; within 3 ulp, however small the result.
template <class L>
KINGLET_FUNCTION typename L::Vector sigmoid_of(typename L::Vector x) {
  const typename L::Vector one = L::splat(KINGLET_REAL(1.0));
  const typename L::Vector decayed = exp_of<L>(L::negate(L::abs(x)));
  return L::select(x < L::zero(), decayed, one) / (one + decayed);
}

// Any x; within 2 ulp.
template <class L>
KINGLET_FUNCTION typename L::Vector erf_of(typename L::Vector x) {
  const typename L::Vector one = L::splat(KINGLET_REAL(1.0));
  const typename L::Vector size = L::at_most(
      L::abs(x), L::digits == 24 ? L::splat(KINGLET_REAL(4.0)) : L::splat(KINGLET_REAL(6.0)));
  const typename L::Vector square = size * size;
  const typename L::Vector inner = size * (one + erf_tail<L>(square));
  const typename L::Vector scaled =
      scaled_erfc<L>((size - one) / (size + L::splat(KINGLET_REAL(2.0))));
  const typename L::Vector outer = one - exp_of<L>(L::negate(square)) * scaled;
  return L::copy_sign(L::select(size < one, inner, outer), x);
}
