// log and log1p. They write x as m 2^n, with a whole n and m between sqrt(1/2) and sqrt(2).

// Returns log(m) and sets n, for a positive normal x.
template <class L>
KINGLET_FUNCTION typename L::Vector log_of_mantissa(typename L::Vector x,
                                                    KINGLET_THREAD typename L::Vector* n) {
  const typename L::Vector one = L::splat(KINGLET_REAL(1.0));
  const typename L::Vector mantissa = L::mantissa(x);
  const typename L::Mask is_high = mantissa > L::splat(KINGLET_REAL(1.4142135623730951));
  *n = L::exponent(x) + L::keep(is_high, one);
  const typename L::Vector f =
      L::select(is_high, mantissa * L::splat(KINGLET_REAL(0.5)), mantissa) - one;
  // log(1 + f) is 2 atanh(s), and 2 s is f - s f: the leading term, f, has no rounding error.
  const typename L::Vector s = f / (f + L::splat(KINGLET_REAL(2.0)));
  const typename L::Vector square = s * s;
  return L::mul_add(s, L::mul_add(square, log_tail<L>(square), L::negate(f)), f);
}

// Any x; within 2 ulp.
template <class L>
KINGLET_FUNCTION typename L::Vector log_of(typename L::Vector x) {
  typename L::Vector n = L::zero();
  const typename L::Vector fraction = log_of_mantissa<L>(x, &n);
  const typename L::Vector ordinary = minus_log_twos<L>(fraction, L::negate(n));
  const typename L::Vector positive = L::select(L::is_finite(x), ordinary, x);
  const typename L::Vector other =
      L::select(x == L::zero(), L::negate(L::infinity()), L::not_a_number());
  return L::select(x > L::zero(), positive, other);
}

// log(1 + x). Any x; within 2.5 ulp.
template <class L>
KINGLET_FUNCTION typename L::Vector log1p_of(typename L::Vector x) {
  const typename L::Vector one = L::splat(KINGLET_REAL(1.0));
  const typename L::Vector sum = one + x;
  // What the sum lost to rounding, times the slope of log.
  const typename L::Vector correction = (x - (sum - one)) / sum;
  return L::copy_sign(log_of<L>(sum) + L::keep(L::is_finite(correction), correction), x);
}
