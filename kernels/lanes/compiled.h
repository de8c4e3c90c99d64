// The Lanes policy of kinglet::embed, for the instruction set of the compiler's flags, as far as
// kernels/math/ and kernels/sample/ use it. docs/architecture.md gives the contract of each member.
// `Registers` is from xsimd.h or portable.h. Needs compiled_shuffles.h.

template <class Registers, class T = typename Registers::Real>
struct CompiledLanes : CompiledShuffles<Registers> {
  using Real = T;
  using Vector = CompiledVector<Registers>;
  using Mask = typename Vector::Mask;

  using CompiledShuffles<Registers>::lanes;
  static constexpr int digits = std::numeric_limits<T>::digits;

  KINGLET_FUNCTION Vector splat(Real value) { return {Registers::splat(value)}; }
  KINGLET_FUNCTION Vector zero() { return from_bits(Bits{}); }
  KINGLET_FUNCTION Vector infinity() { return from_bits(Bits{} + exponent_bits); }
  KINGLET_FUNCTION Vector not_a_number() { return from_bits(Bits{} + (sign_bit - 1)); }
  KINGLET_FUNCTION Vector load(const Real* from) { return {Registers::load(from)}; }
  KINGLET_FUNCTION void store(Real* to, Vector value) { Registers::store(to, value.raw); }

  // So many values and then zeros, which do not go through memory.
  KINGLET_FUNCTION Vector load_first(const Real* from, int count) {
    return gather(from, count, std::make_integer_sequence<int, lanes>());
  }

  KINGLET_FUNCTION Vector mul_add(Vector a, Vector b, Vector c) { return Vector::fused(a, b, c); }
  KINGLET_FUNCTION Vector negate(Vector x) { return from_bits(to_bits(x) ^ sign_bit); }
  KINGLET_FUNCTION Vector abs(Vector x) { return from_bits(to_bits(x) & ~sign_bit); }
  KINGLET_FUNCTION Vector copy_sign(Vector x, Vector sign) {
    return from_bits((to_bits(x) & ~sign_bit) | (to_bits(sign) & sign_bit));
  }
  KINGLET_FUNCTION Vector sqrt(Vector x) { return Vector::root(x); }
  KINGLET_FUNCTION Vector flush(Vector x) { return x; }  // left to the processor's mode
  KINGLET_FUNCTION Vector round(Vector x) {
#if KINGLET_GNU && defined(__SSE4_1__)
    if constexpr (digits == 24) {
      if constexpr (lanes == 4) return Vector::of(_mm_round_ps(x.raw, 0));
      if constexpr (lanes == 8) return Vector::of(_mm256_round_ps(x.raw, 0));
      // The unmasked form draws a false warning from GCC 12.
      if constexpr (lanes == 16) return Vector::of(_mm512_maskz_roundscale_ps(0xFFFF, x.raw, 0));
    } else {
      if constexpr (lanes == 2) return Vector::of(_mm_round_pd(x.raw, 0));
      if constexpr (lanes == 4) return Vector::of(_mm256_round_pd(x.raw, 0));
      if constexpr (lanes == 8) return Vector::of(_mm512_maskz_roundscale_pd(0xFF, x.raw, 0));
    }
#else
    // Adding 2^(digits - 1) leaves no bit for a fraction.
    const Vector shift = splat(integer_shift);
    return select(abs(x) < shift, copy_sign(abs(x) + shift - shift, x), x);
#endif
  }

  KINGLET_FUNCTION Vector at_most(Vector x, Vector limit) { return Vector::minimum(limit, x); }
  KINGLET_FUNCTION Vector at_least(Vector x, Vector limit) { return Vector::maximum(limit, x); }
  KINGLET_FUNCTION Vector larger(Vector a, Vector b) {
    // Both are the maximum, but for a NaN, whose bits survive those of a number.
    const Bits one_way = to_bits(Vector::maximum(a, b));
    return from_bits(one_way | to_bits(Vector::maximum(b, a)));
  }

  KINGLET_FUNCTION Vector power_of_two(Vector exponent) {
    return from_bits(to_bits(exponent + splat(integer_shift + exponent_bias)) << (digits - 1));
  }
  KINGLET_FUNCTION Vector exponent(Vector x) {
    Vector offset = splat(integer_shift + exponent_bias);
    if constexpr (!flushes_subnormals) offset = offset + keep(is_tiny(x), splat(digits - 1));
    return from_bits(to_bits(normal(x)) >> (digits - 1) | to_bits(splat(integer_shift))) - offset;
  }
  KINGLET_FUNCTION Vector mantissa(Vector x) {
    return from_bits((to_bits(normal(x)) & ~exponent_bits) | to_bits(splat(1)));
  }

  KINGLET_FUNCTION Mask is_nan(Vector x) { return invert(x <= infinity()); }
  KINGLET_FUNCTION Mask is_finite(Vector x) { return abs(x) < infinity(); }
  KINGLET_FUNCTION Mask both(Mask a, Mask b) { return Mask::of(Registers::both(a.raw, b.raw)); }
  KINGLET_FUNCTION Mask either(Mask a, Mask b) { return Mask::of(Registers::either(a.raw, b.raw)); }
  KINGLET_FUNCTION Mask invert(Mask a) { return Mask::of(Registers::invert(a.raw)); }
  KINGLET_FUNCTION Mask first_lanes(int count) {
    return load(lane_numbers) < splat(static_cast<T>(count));
  }
  KINGLET_FUNCTION Vector select(Mask mask, Vector yes, Vector no) {
    return Vector::of(Registers::select(mask.raw, yes.raw, no.raw));
  }
  KINGLET_FUNCTION Vector keep(Mask mask, Vector x) {
    if constexpr (sizeof(Mask) == sizeof(Vector)) {
      return from_bits(to_bits(mask) & to_bits(x));
    } else {
      return select(mask, x, zero());
    }
  }
  KINGLET_FUNCTION Vector drop(Mask mask, Vector x) {
    if constexpr (sizeof(Mask) == sizeof(Vector)) {
      return from_bits(~to_bits(mask) & to_bits(x));
    } else {
      return select(mask, zero(), x);
    }
  }

 private:
  using Register = typename Registers::Register;
  using Word = std::conditional_t<digits == 24, std::uint32_t, std::uint64_t>;
  using Bits = typename RegisterOf<Word, lanes>::Type;

  static constexpr Word sign_bit = Word{1} << (8 * sizeof(T) - 1);
  static constexpr Word exponent_bits = sign_bit - (Word{1} << (digits - 1));
  static constexpr T integer_shift = static_cast<T>(Word{1} << (digits - 1));
  static constexpr T exponent_bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr T lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

  template <class VectorOrMask>
  KINGLET_FUNCTION Bits to_bits(VectorOrMask x) {
    return KINGLET_BIT_CAST(Bits, x.raw);
  }
  KINGLET_FUNCTION Vector from_bits(Bits bits) {
    return Vector::of(KINGLET_BIT_CAST(Register, bits));
  }

  KINGLET_FUNCTION Mask is_tiny(Vector x) { return x < splat(std::numeric_limits<T>::min()); }
  KINGLET_FUNCTION Vector normal(Vector x) {
    return flushes_subnormals ? x : select(is_tiny(x), x * splat(integer_shift), x);
  }

  template <int... Lane>
  KINGLET_FUNCTION Vector gather(const Real* from, int count,
                                 std::integer_sequence<int, Lane...> /*lanes*/) {
    return {Register{(Lane < count ? from[Lane] : 0)...}};
  }
};
