// Winograd's F(m, 3) along one axis: y = At ((G w) * (Bt x)). Each struct takes `from` vectors to
// `to` vectors, and blocks of the image start `step` apart. G is applied in winograd_weights.h.

// F(2, 3), on the points 0, 1, -1 and infinity.
struct InputOf2 {  // Bt
  enum { from = 4, to = 4, step = 2 };
  template <class L, class Vector>
  KINGLET_FUNCTION void apply(KINGLET_THREAD const Vector* x, KINGLET_THREAD Vector* y) {
    y[0] = x[2] - x[0];
    y[1] = x[2] + x[1];
    y[2] = x[2] - x[1];
    y[3] = x[3] - x[1];
  }
};

struct InputGradientOf2 {  // B
  enum { from = 4, to = 4, step = 2 };
  template <class L, class Vector>
  KINGLET_FUNCTION void apply(KINGLET_THREAD const Vector* x, KINGLET_THREAD Vector* y) {
    y[0] = L::negate(x[0]);
    y[1] = x[1] - x[2] - x[3];
    y[2] = x[0] + x[1] + x[2];
    y[3] = x[3];
  }
};

struct OutputOf2 {  // At
  enum { from = 4, to = 2, step = 2 };
  template <class L, class Vector>
  KINGLET_FUNCTION void apply(KINGLET_THREAD const Vector* x, KINGLET_THREAD Vector* y) {
    y[0] = x[0] + x[1] + x[2];
    y[1] = x[1] - x[2] + x[3];
  }
};

struct OutputGradientOf2 {  // A
  enum { from = 2, to = 4, step = 2 };
  template <class L, class Vector>
  KINGLET_FUNCTION void apply(KINGLET_THREAD const Vector* x, KINGLET_THREAD Vector* y) {
    y[0] = x[0];
    y[1] = x[0] + x[1];
    y[2] = x[0] - x[1];
    y[3] = x[1];
  }
};

// F(4, 3), on the points 0, a, -a, b, -b and infinity. With a = 5/8 and b = 3/2 every factor is
// exact in float, and the error is half of what the usual 1 and 2 give.
template <class L>
struct Points {
  KINGLET_FUNCTION typename L::Vector a() { return L::splat(KINGLET_REAL(0.625)); }
  KINGLET_FUNCTION typename L::Vector b() { return L::splat(KINGLET_REAL(1.5)); }
  KINGLET_FUNCTION typename L::Vector aa() { return L::splat(KINGLET_REAL(0.390625)); }
  KINGLET_FUNCTION typename L::Vector bb() { return L::splat(KINGLET_REAL(2.25)); }
  KINGLET_FUNCTION typename L::Vector aa_bb() { return L::splat(KINGLET_REAL(0.87890625)); }
  KINGLET_FUNCTION typename L::Vector aa_plus_bb() { return L::splat(KINGLET_REAL(2.640625)); }

  // rest - factor * x
  KINGLET_FUNCTION typename L::Vector less(typename L::Vector rest, typename L::Vector factor,
                                           typename L::Vector x) {
    return L::mul_add(L::negate(factor), x, rest);
  }
};

struct InputOf4 {
  enum { from = 6, to = 6, step = 4 };
  template <class L, class Vector>
  KINGLET_FUNCTION void apply(KINGLET_THREAD const Vector* x, KINGLET_THREAD Vector* y) {
    using P = Points<L>;
    const Vector even_a = P::less(x[4], P::bb(), x[2]);
    const Vector odd_a = P::less(x[3], P::bb(), x[1]);
    const Vector even_b = P::less(x[4], P::aa(), x[2]);
    const Vector odd_b = P::less(x[3], P::aa(), x[1]);
    y[0] = L::mul_add(P::aa_bb(), x[0], P::less(x[4], P::aa_plus_bb(), x[2]));
    y[1] = L::mul_add(P::a(), odd_a, even_a);
    y[2] = P::less(even_a, P::a(), odd_a);
    y[3] = L::mul_add(P::b(), odd_b, even_b);
    y[4] = P::less(even_b, P::b(), odd_b);
    y[5] = L::mul_add(P::aa_bb(), x[1], P::less(x[5], P::aa_plus_bb(), x[3]));
  }
};

struct InputGradientOf4 {
  enum { from = 6, to = 6, step = 4 };
  template <class L, class Vector>
  KINGLET_FUNCTION void apply(KINGLET_THREAD const Vector* x, KINGLET_THREAD Vector* y) {
    using P = Points<L>;
    const Vector even_a = x[1] + x[2];
    const Vector odd_a = P::a() * (x[1] - x[2]);
    const Vector even_b = x[3] + x[4];
    const Vector odd_b = P::b() * (x[3] - x[4]);
    y[0] = P::aa_bb() * x[0];
    y[1] = P::less(P::less(P::aa_bb() * x[5], P::bb(), odd_a), P::aa(), odd_b);
    y[2] = P::less(P::less(L::negate(P::aa_plus_bb()) * x[0], P::bb(), even_a), P::aa(), even_b);
    y[3] = P::less(odd_a + odd_b, P::aa_plus_bb(), x[5]);
    y[4] = x[0] + even_a + even_b;
    y[5] = x[5];
  }
};

struct OutputOf4 {
  enum { from = 6, to = 4, step = 4 };
  template <class L, class Vector>
  KINGLET_FUNCTION void apply(KINGLET_THREAD const Vector* x, KINGLET_THREAD Vector* y) {
    using P = Points<L>;
    const Vector even_a = x[1] + x[2];
    const Vector odd_a = P::a() * (x[1] - x[2]);
    const Vector even_b = x[3] + x[4];
    const Vector odd_b = P::b() * (x[3] - x[4]);
    y[0] = x[0] + even_a + even_b;
    y[1] = odd_a + odd_b;
    y[2] = L::mul_add(P::aa(), even_a, P::bb() * even_b);
    y[3] = L::mul_add(P::aa(), odd_a, L::mul_add(P::bb(), odd_b, x[5]));
  }
};

struct OutputGradientOf4 {
  enum { from = 4, to = 6, step = 4 };
  template <class L, class Vector>
  KINGLET_FUNCTION void apply(KINGLET_THREAD const Vector* x, KINGLET_THREAD Vector* y) {
    using P = Points<L>;
    const Vector even_a = L::mul_add(P::aa(), x[2], x[0]);
    const Vector odd_a = L::mul_add(P::aa(), x[3], x[1]);
    const Vector even_b = L::mul_add(P::bb(), x[2], x[0]);
    const Vector odd_b = L::mul_add(P::bb(), x[3], x[1]);
    y[0] = x[0];
    y[1] = L::mul_add(P::a(), odd_a, even_a);
    y[2] = P::less(even_a, P::a(), odd_a);
    y[3] = L::mul_add(P::b(), odd_b, even_b);
    y[4] = P::less(even_b, P::b(), odd_b);
    y[5] = x[3];
  }
};
