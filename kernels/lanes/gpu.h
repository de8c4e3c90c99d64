// The Lanes policy of a warp, over the GpuNumber and GpuWarp of cuda.h or metal.h. A vector is one
// value in each thread. All 32 threads must reach store_mask and the sums together.

#define KINGLET_SHARERS GpuWarp::block_warps()
#define KINGLET_SHARE GpuWarp::in_block()

template <class T>
struct GpuLanes {
  using Real = T;
  using Vector = T;
  using Mask = bool;
  using Number = GpuNumber<T>;
  using Bits = typename Number::Bits;

  enum {
    lanes = 32,
    vectors = 1,
    slots = 1,
    mask_bytes = 4,
    digits = Number::digits,
    product_rows = 8,
    gradient_rows = 4
  };

  KINGLET_FUNCTION int warp() { return GpuWarp::block() * KINGLET_SHARERS + KINGLET_SHARE; }
  KINGLET_FUNCTION int lane(int /*slot*/) { return GpuWarp::lane(); }

  KINGLET_FUNCTION Vector splat(Real value) { return value; }
  KINGLET_FUNCTION Vector zero() { return 0; }
  KINGLET_FUNCTION Vector infinity() { return Number::from_bits(exponent_bits()); }
  KINGLET_FUNCTION Vector not_a_number() {
    return Number::from_bits(exponent_bits() | (exponent_bits() >> 1));
  }
  KINGLET_FUNCTION Vector load(KINGLET_DEVICE const Real* from) { return from[lane(0)]; }
  KINGLET_FUNCTION Vector load_once(KINGLET_DEVICE const Real* from) { return load(from); }
  KINGLET_FUNCTION void prefetch(KINGLET_DEVICE const Real* /*from*/) {}
  KINGLET_FUNCTION void store(KINGLET_DEVICE Real* to, Vector value) { to[lane(0)] = value; }

  KINGLET_FUNCTION Vector mul_add(Vector a, Vector b, Vector c) { return Number::mul_add(a, b, c); }
  KINGLET_FUNCTION Vector negate(Vector x) { return -x; }
  KINGLET_FUNCTION Vector abs(Vector x) { return Number::magnitude(x); }
  KINGLET_FUNCTION Vector copy_sign(Vector x, Vector sign) {
    return Number::from_bits((Number::to_bits(x) & ~sign_bit()) |
                             (Number::to_bits(sign) & sign_bit()));
  }
  KINGLET_FUNCTION Vector sqrt(Vector x) { return Number::root(x); }
  KINGLET_FUNCTION Vector round(Vector x) { return Number::nearest(x); }
  KINGLET_FUNCTION Vector flush(Vector x) {
    const Bits bits = Number::to_bits(x);
    return Number::from_bits((bits & exponent_bits()) == 0 ? bits & sign_bit() : bits);
  }

  KINGLET_FUNCTION Vector at_most(Vector x, Vector limit) { return limit < x ? limit : x; }
  KINGLET_FUNCTION Vector at_least(Vector x, Vector limit) { return x < limit ? limit : x; }
  KINGLET_FUNCTION Vector larger(Vector a, Vector b) { return a < b || is_nan(b) ? b : a; }

  KINGLET_FUNCTION Vector power_of_two(Vector n) {
    // Adding 2^(digits - 1) leaves the biased exponent in the lowest bits. Converting to an
    // integer would be undefined for NaN.
    const Real shift = static_cast<Real>((Bits(1) << (digits - 1)) + Number::exponent_bias);
    return Number::from_bits(Number::to_bits(n + shift) << (digits - 1));
  }
  KINGLET_FUNCTION Vector exponent(Vector x) {
    const int biased = static_cast<int>(Number::to_bits(x) >> (digits - 1));
    return static_cast<Real>(biased - Number::exponent_bias);
  }
  KINGLET_FUNCTION Vector mantissa(Vector x) {
    return Number::from_bits((Number::to_bits(x) & ~exponent_bits()) | Number::to_bits(1));
  }

  KINGLET_FUNCTION Mask is_nan(Vector x) {
    return (Number::to_bits(x) & ~sign_bit()) > exponent_bits();
  }
  KINGLET_FUNCTION Mask is_finite(Vector x) {
    return (Number::to_bits(x) & exponent_bits()) != exponent_bits();
  }
  KINGLET_FUNCTION Mask both(Mask a, Mask b) { return a && b; }
  KINGLET_FUNCTION Mask either(Mask a, Mask b) { return a || b; }
  KINGLET_FUNCTION Mask but_not(Mask a, Mask b) { return a && !b; }
  KINGLET_FUNCTION Mask invert(Mask a) { return !a; }
  KINGLET_FUNCTION Mask first_lanes(int count) { return lane(0) < count; }
  KINGLET_FUNCTION Vector select(Mask mask, Vector yes, Vector no) { return mask ? yes : no; }
  KINGLET_FUNCTION Vector keep(Mask mask, Vector x) { return mask ? x : zero(); }
  KINGLET_FUNCTION Vector drop(Mask mask, Vector x) { return mask ? zero() : x; }

  KINGLET_FUNCTION void store_mask(KINGLET_DEVICE unsigned char* words, int index, Mask mask) {
    const unsigned word = GpuWarp::ballot(mask);
    if (lane(0) == 0) reinterpret_cast<KINGLET_DEVICE unsigned*>(words)[index] = word;
  }
  KINGLET_FUNCTION Mask load_mask(KINGLET_DEVICE const unsigned char* words, int index) {
    return ((reinterpret_cast<KINGLET_DEVICE const unsigned*>(words)[index] >> lane(0)) & 1) != 0;
  }

  KINGLET_FUNCTION Vector from_slots(KINGLET_THREAD const Real* values) { return values[0]; }
  KINGLET_FUNCTION void to_slots(KINGLET_THREAD Real* values, Vector value) { values[0] = value; }

  KINGLET_FUNCTION void load_columns(KINGLET_DEVICE const Real* KINGLET_THREAD const* rows,
                                     int column, KINGLET_THREAD Vector* four) {
    KINGLET_UNROLL
    for (int i = 0; i < 4; ++i) four[i] = rows[0][column + i];
  }

  // One thread's four neighbouring values, from a multiple of four on. In `float` it is one load.
  KINGLET_FUNCTION void load_four(KINGLET_DEVICE const Real* from, KINGLET_THREAD Real* four) {
    using Four = typename Number::Four;
    const Four all = *reinterpret_cast<KINGLET_DEVICE const Four*>(from);
    four[0] = all.x;
    four[1] = all.y;
    four[2] = all.z;
    four[3] = all.w;
  }

  // Six shuffles in place of twenty: after the first three, lane i works on vector i % 4 alone.
  KINGLET_FUNCTION void store_sums(KINGLET_DEVICE Real* to, KINGLET_THREAD const Vector* four,
                                   int count, bool accumulate) {
    const Vector low = share_out(four[0], four[1], 1);
    const Vector high = share_out(four[2], four[3], 1);
    Vector sum = share_out(low, high, 2);
    KINGLET_UNROLL
    for (int step = 4; step < lanes; step *= 2) sum = sum + GpuWarp::from_partner(sum, step);
    if (lane(0) < count) store(to, accumulate ? load(to) + sum : sum);
  }

  KINGLET_FUNCTION Vector sum_of_lanes(Vector x) {
    KINGLET_UNROLL
    for (int step = 1; step < lanes; step *= 2) x = x + GpuWarp::from_partner(x, step);
    return x;
  }

  // Of two partners, the lower lane gets their sum of `a` and the upper one their sum of `b`.
  KINGLET_FUNCTION Vector share_out(Vector a, Vector b, int lane_xor) {
    const bool upper = (lane(0) & lane_xor) != 0;
    return (upper ? b : a) + GpuWarp::from_partner(upper ? a : b, lane_xor);
  }

  KINGLET_FUNCTION Bits sign_bit() { return Bits(1) << (8 * sizeof(Bits) - 1); }
  KINGLET_FUNCTION Bits exponent_bits() {
    return Bits(2 * Number::exponent_bias + 1) << (digits - 1);
  }
};
