// exp and expm1. Both write x as n log(2) + r, with a whole n and |r| <= log(2) / 2.

template <class L>
KINGLET_FUNCTION typename L::Vector expm1_near_zero(typename L::Vector r) {
  return L::mul_add(r * r, exp_tail<L>(r), r);
}

// x * 2^n in two steps, so that n may be up to twice as large as an exponent.
template <class L>
KINGLET_FUNCTION typename L::Vector times_power_of_two(typename L::Vector x, typename L::Vector n) {
  const typename L::Vector halved = L::round(n * L::splat(KINGLET_REAL(0.5)));
  return x * L::power_of_two(halved) * L::power_of_two(n - halved);
}

// exp overflows before this, and n is still at most one more than the largest exponent.
template <class L>
KINGLET_FUNCTION typename L::Vector beyond_exp_overflow() {
  return L::digits == 24 ? L::splat(KINGLET_REAL(89.0)) : L::splat(KINGLET_REAL(710.0));
}

template <class L>
KINGLET_FUNCTION typename L::Vector nearest_log_twos(typename L::Vector x) {
  return L::round(x * L::splat(KINGLET_REAL(1.4426950408889634)));
}

// Any x; within 1.5 ulp.
template <class L>
KINGLET_FUNCTION typename L::Vector exp_of(typename L::Vector x) {
  const typename L::Vector lowest =
      L::digits == 24 ? L::splat(KINGLET_REAL(-105.0)) : L::splat(KINGLET_REAL(-746.0));
  x = L::at_least(L::at_most(x, beyond_exp_overflow<L>()), lowest);
  const typename L::Vector n = nearest_log_twos<L>(x);
  const typename L::Vector fraction = expm1_near_zero<L>(minus_log_twos<L>(x, n));
  return times_power_of_two<L>(fraction + L::splat(KINGLET_REAL(1.0)), n);
}

// exp(x) - 1. Any x; within 2.5 ulp.
template <class L>
KINGLET_FUNCTION typename L::Vector expm1_of(typename L::Vector x) {
  x = L::at_least(L::at_most(x, beyond_exp_overflow<L>()), L::splat(KINGLET_REAL(-40.0)));
  const typename L::Vector n = nearest_log_twos<L>(x);
  const typename L::Vector fraction = expm1_near_zero<L>(minus_log_twos<L>(x, n));
  // 2^n can overflow where the result does not, so this works on halves.
  const typename L::Vector scale = L::power_of_two(n - L::splat(KINGLET_REAL(1.0)));
  const typename L::Vector halved =
      L::mul_add(scale, fraction, scale - L::splat(KINGLET_REAL(0.5)));
  return L::select(n == L::zero(), L::copy_sign(fraction, x), halved + halved);
}
