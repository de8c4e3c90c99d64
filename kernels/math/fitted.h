// Written by scripts/fit-math.py: change that, not this.

// x - n log(2), for a whole n up to 2^8 in float and 2^11 in double.
template <class L>
KINGLET_FUNCTION typename L::Vector minus_log_twos(typename L::Vector x, typename L::Vector n) {
  if (L::digits == 24) {
    x = L::mul_add(n, L::splat(KINGLET_REAL(-0.693145752)), x);
    x = L::mul_add(n, L::splat(KINGLET_REAL(-1.42860677e-6)), x);
    return x;
  }
  x = L::mul_add(n, L::splat(KINGLET_REAL(-0.69314718055989033)), x);
  x = L::mul_add(n, L::splat(KINGLET_REAL(-5.4979230187083712e-14)), x);
  return x;
}

// x - n pi / 2, for a whole n up to 2^16 in float and 2^30 in double.
template <class L>
KINGLET_FUNCTION typename L::Vector minus_right_angles(typename L::Vector x, typename L::Vector n) {
  if (L::digits == 24) {
    x = L::mul_add(n, L::splat(KINGLET_REAL(-1.5703125)), x);
    x = L::mul_add(n, L::splat(KINGLET_REAL(-0.000484466553)), x);
    x = L::mul_add(n, L::splat(KINGLET_REAL(6.40749931e-7)), x);
    x = L::mul_add(n, L::splat(KINGLET_REAL(-9.89530236e-10)), x);
    x = L::mul_add(n, L::splat(KINGLET_REAL(-2.56334407e-12)), x);
    return x;
  }
  x = L::mul_add(n, L::splat(KINGLET_REAL(-1.5707962512969971)), x);
  x = L::mul_add(n, L::splat(KINGLET_REAL(-7.5497894158615964e-8)), x);
  x = L::mul_add(n, L::splat(KINGLET_REAL(-5.3903025299577648e-15)), x);
  x = L::mul_add(n, L::splat(KINGLET_REAL(-3.2820035428735005e-22)), x);
  return x;
}

// (exp(x) - 1 - x) / x^2, for |x| <= 0.35.
template <class L>
KINGLET_FUNCTION typename L::Vector exp_tail(typename L::Vector x) {
  if (L::digits == 24) {
    // Error of the fit: 5.0e-10.
    typename L::Vector sum = L::splat(KINGLET_REAL(0.000199089132));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.00139345333)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.00833328441)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0416664556)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.166666672)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.5)));
    return sum;
  }
  // Error of the fit: 5.3e-19.
  typename L::Vector sum = L::splat(KINGLET_REAL(2.0922462230546872e-9));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(2.5106263079624857e-8)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(2.7557250310692092e-7)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(2.7557252861841608e-6)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(2.480158735005266e-5)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.00019841269876841878)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0013888888888873244)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0083333333333255512)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.041666666666666685)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.16666666666666671)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.5)));
  return sum;
}

// (2 atanh(s) - 2 s) / s^3, for x = s^2 <= 0.03.
template <class L>
KINGLET_FUNCTION typename L::Vector log_tail(typename L::Vector x) {
  if (L::digits == 24) {
    // Error of the fit: 8.7e-10.
    typename L::Vector sum = L::splat(KINGLET_REAL(0.298974842));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.399766535)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.666667819)));
    return sum;
  }
  // Error of the fit: 1.4e-18.
  typename L::Vector sum = L::splat(KINGLET_REAL(0.14825788885014418));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.15311203596143694)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.18183669914489486)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.2222219665999865)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.2857142875977039)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.39999999999342789)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.6666666666666744)));
  return sum;
}

// (sin(r) - r) / r^3, for x = r^2 <= 0.64.
template <class L>
KINGLET_FUNCTION typename L::Vector sin_tail(typename L::Vector x) {
  if (L::digits == 24) {
    // Error of the fit: 4.2e-9.
    typename L::Vector sum = L::splat(KINGLET_REAL(-0.000195052373));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.00833209045)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.166666538)));
    return sum;
  }
  // Error of the fit: 4.4e-18.
  typename L::Vector sum = L::splat(KINGLET_REAL(1.5890771027212738e-10));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-2.5050655806344823e-8)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(2.7557313050888102e-6)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.00019841269828002722)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0083333333333202222)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.16666666666666624)));
  return sum;
}

// (cos(r) - 1) / r^2, for x = r^2 <= 0.64.
template <class L>
KINGLET_FUNCTION typename L::Vector cos_tail(typename L::Vector x) {
  if (L::digits == 24) {
    // Error of the fit: 6.4e-11.
    typename L::Vector sum = L::splat(KINGLET_REAL(2.43751383e-5));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.00138866017)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0416666195)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.5)));
    return sum;
  }
  // Error of the fit: 4.4e-20.
  typename L::Vector sum = L::splat(KINGLET_REAL(-1.1350180665620925e-11));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(2.0875521143090795e-9)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-2.7557312653520304e-7)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(2.4801587282384099e-5)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.0013888888888858868)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.041666666666666442)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.5)));
  return sum;
}

// erf(r) / r - 1, for x = r^2 <= 1.
template <class L>
KINGLET_FUNCTION typename L::Vector erf_tail(typename L::Vector x) {
  if (L::digits == 24) {
    // Error of the fit: 1.2e-9.
    typename L::Vector sum = L::splat(KINGLET_REAL(7.88913385e-5));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.000802084571)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.00518953567)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.0268544443)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.112836003)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.37612626)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.128379166)));
    return sum;
  }
  // Error of the fit: 7.1e-18.
  typename L::Vector sum = L::splat(KINGLET_REAL(-7.8011883811649805e-10));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(1.3722974817955534e-8)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-1.6209175259860675e-7)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(1.6447517544489002e-6)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-1.4924744647939603e-5)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.00012055295319411447)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.00085483259896494007)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0052239776074222031)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.026866170643276024)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.11283791670945252)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.37612638903183548)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.12837916709551256)));
  return sum;
}

// erfc(r) exp(r^2), for x = (r - 1) / (r + 2), from r = 1 to where erf(r) rounds to 1.
template <class L>
KINGLET_FUNCTION typename L::Vector scaled_erfc(typename L::Vector x) {
  if (L::digits == 24) {
    // Error of the fit: 1.1e-8.
    typename L::Vector sum = L::splat(KINGLET_REAL(-0.0076563661));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.183790997)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.570001125)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.819643617)));
    sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.427583605)));
    return sum;
  }
  // Error of the fit: 2.4e-17.
  typename L::Vector sum = L::splat(KINGLET_REAL(-0.00028229574335471449));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0013579415411756159)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.00010596375901509771)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.0024230507461286779)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.0044548342092671596)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0064290427160501075)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.027560647306354356)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.025632359194031618)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.18007610169251215)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.56970800800572596)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(-0.81963604435176063)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.42758357615580705)));
  return sum;
}

// tanh(r) / r in float, for x = r^2 <= 68. Error of the fit: 9.1e-9.
template <class L>
KINGLET_FUNCTION typename L::Vector tanh_numerator(typename L::Vector x) {
  typename L::Vector sum = L::splat(KINGLET_REAL(1.481434e-8));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(2.16240769e-5)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0035560918)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.134316847)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(1.0)));
  return sum;
}

// The other half of that fraction.
template <class L>
KINGLET_FUNCTION typename L::Vector tanh_denominator(typename L::Vector x) {
  typename L::Vector sum = L::splat(KINGLET_REAL(8.36165043e-7));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.000338532875)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.0261062309)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(0.467650115)));
  sum = L::mul_add(sum, x, L::splat(KINGLET_REAL(1.0)));
  return sum;
}
