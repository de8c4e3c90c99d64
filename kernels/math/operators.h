// What each operator of a traced expression means. Needs kernels/math/all.h.

template <class L>
KINGLET_FUNCTION typename L::Vector add_of(typename L::Vector a, typename L::Vector b) {
  return a + b;
}

template <class L>
KINGLET_FUNCTION typename L::Vector subtract_of(typename L::Vector a, typename L::Vector b) {
  return a - b;
}

template <class L>
KINGLET_FUNCTION typename L::Vector multiply_of(typename L::Vector a, typename L::Vector b) {
  return a * b;
}

template <class L>
KINGLET_FUNCTION typename L::Vector divide_of(typename L::Vector a, typename L::Vector b) {
  return a / b;
}

template <class L>
KINGLET_FUNCTION typename L::Mask less_of(typename L::Vector a, typename L::Vector b) {
  return a < b;
}

template <class L>
KINGLET_FUNCTION typename L::Mask less_equal_of(typename L::Vector a, typename L::Vector b) {
  return a <= b;
}

template <class L>
KINGLET_FUNCTION typename L::Mask equal_of(typename L::Vector a, typename L::Vector b) {
  return a == b;
}

// A NaN on either side is the result.
template <class L>
KINGLET_FUNCTION typename L::Vector min_of(typename L::Vector a, typename L::Vector b) {
  return L::select(L::either(a < b, L::is_nan(a)), a, b);
}

template <class L>
KINGLET_FUNCTION typename L::Vector max_of(typename L::Vector a, typename L::Vector b) {
  return L::select(L::either(a > b, L::is_nan(a)), a, b);
}

// Zero and NaN are their own sign.
template <class L>
KINGLET_FUNCTION typename L::Vector sign_of(typename L::Vector x) {
  return L::select(L::abs(x) > L::zero(), L::copy_sign(L::splat(KINGLET_REAL(1.0)), x), x);
}

template <class L>
KINGLET_FUNCTION typename L::Vector floor_of(typename L::Vector x) {
  const typename L::Vector nearest = L::round(x);
  return L::select(nearest > x, nearest - L::splat(KINGLET_REAL(1.0)), nearest);
}

// X(operator, function, type of the result, types of the operands...), where a type is L::Vector
// or L::Mask. The CPU calls the function, and a GPU prints the call.
// clang-format off
#define KINGLET_OPERATORS(X)                                      \
  X(add,        add_of<L>,        Vector, Vector, Vector)         \
  X(subtract,   subtract_of<L>,   Vector, Vector, Vector)         \
  X(multiply,   multiply_of<L>,   Vector, Vector, Vector)         \
  X(divide,     divide_of<L>,     Vector, Vector, Vector)         \
  X(negate,     L::negate,        Vector, Vector)                 \
  X(less,       less_of<L>,       Mask,   Vector, Vector)         \
  X(less_equal, less_equal_of<L>, Mask,   Vector, Vector)         \
  X(equal,      equal_of<L>,      Mask,   Vector, Vector)         \
  X(both,       L::both,          Mask,   Mask,   Mask)           \
  X(either,     L::either,        Mask,   Mask,   Mask)           \
  X(invert,     L::invert,        Mask,   Mask)                   \
  X(select,     L::select,        Vector, Mask,   Vector, Vector) \
  X(min,        min_of<L>,        Vector, Vector, Vector)         \
  X(max,        max_of<L>,        Vector, Vector, Vector)         \
  X(abs,        L::abs,           Vector, Vector)                 \
  X(sign,       sign_of<L>,       Vector, Vector)                 \
  X(sqrt,       L::sqrt,          Vector, Vector)                 \
  X(exp,        exp_of<L>,        Vector, Vector)                 \
  X(expm1,      expm1_of<L>,      Vector, Vector)                 \
  X(log,        log_of<L>,        Vector, Vector)                 \
  X(log1p,      log1p_of<L>,      Vector, Vector)                 \
  X(tanh,       tanh_of<L>,       Vector, Vector)                 \
  X(sigmoid,    sigmoid_of<L>,    Vector, Vector)                 \
  X(erf,        erf_of<L>,        Vector, Vector)                 \
  X(sin,        sin_of<L>,        Vector, Vector)                 \
  X(cos,        cos_of<L>,        Vector, Vector)                 \
  X(floor,      floor_of<L>,      Vector, Vector)                 \
  X(pow,        pow_of<L>,        Vector, Vector, Vector)
// clang-format on
