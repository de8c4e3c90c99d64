// The Lanes policy over xsimd, as far as kernels/math/ and kernels/sample/ use it, for the
// instruction set of the compiler's flags. docs/architecture.md gives the contract of each member.
// Needs kernels/lanes/xsimd_vector.h. Shuffles and bit casts are the compiler's own: xsimd 8 lacks
// the first, and later versions spell the second differently.

template <class T>
struct XsimdLanes {
  using Real = T;
  using Vector = XsimdVector<T>;
  using Mask = XsimdMask<T>;

  static constexpr int lanes = static_cast<int>(xsimd::batch<T>::size);
  static constexpr int digits = std::numeric_limits<T>::digits;

  KINGLET_FUNCTION Vector splat(Real value) { return {xsimd::batch<T>(value)}; }
  KINGLET_FUNCTION Vector zero() { return from_bits(Bits{}); }
  KINGLET_FUNCTION Vector infinity() { return from_bits(Bits{} + exponent_bits); }
  KINGLET_FUNCTION Vector not_a_number() { return from_bits(Bits{} + (sign_bit - 1)); }
  KINGLET_FUNCTION Vector load(const Real* from) { return {xsimd::batch<T>::load_unaligned(from)}; }
  KINGLET_FUNCTION void store(Real* to, Vector value) { value.batch().store_unaligned(to); }

  KINGLET_FUNCTION Vector mul_add(Vector a, Vector b, Vector c) {
#if defined(__AVX512F__)
    // xsimd 8 does not fuse here.
    if constexpr (lanes == 16) return Vector::of(_mm512_fmadd_ps(a.raw, b.raw, c.raw));
    if constexpr (lanes == 8) return Vector::of(_mm512_fmadd_pd(a.raw, b.raw, c.raw));
#elif defined(__FMA__) || defined(__aarch64__)
    return Vector::of(xsimd::fma(a.batch(), b.batch(), c.batch()));
#else
    return a * b + c;
#endif
  }
  KINGLET_FUNCTION Vector negate(Vector x) { return from_bits(to_bits(x) ^ sign_bit); }
  KINGLET_FUNCTION Vector abs(Vector x) { return from_bits(to_bits(x) & ~sign_bit); }
  KINGLET_FUNCTION Vector copy_sign(Vector x, Vector sign) {
    return from_bits((to_bits(x) & ~sign_bit) | (to_bits(sign) & sign_bit));
  }
  KINGLET_FUNCTION Vector sqrt(Vector x) { return Vector::root(x); }
  KINGLET_FUNCTION Vector flush(Vector x) { return x; }  // the processor's mode has done it
  KINGLET_FUNCTION Vector round(Vector x) {
#if defined(__AVX512F__)
    // The unmasked form, which xsimd calls, draws a false warning from GCC 12.
    if constexpr (lanes == 16) return Vector::of(_mm512_maskz_roundscale_ps(0xFFFF, x.raw, 0));
    if constexpr (lanes == 8) return Vector::of(_mm512_maskz_roundscale_pd(0xFF, x.raw, 0));
#elif defined(__SSE4_1__)
    return Vector::of(xsimd::nearbyint(x.batch()));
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
    return from_bits(to_bits(x) >> (digits - 1) | to_bits(splat(integer_shift))) -
           splat(integer_shift + exponent_bias);
  }
  KINGLET_FUNCTION Vector mantissa(Vector x) {
    return from_bits((to_bits(x) & ~exponent_bits) | to_bits(splat(1)));
  }

  KINGLET_FUNCTION Mask is_nan(Vector x) { return invert(x <= infinity()); }
  KINGLET_FUNCTION Mask is_finite(Vector x) { return abs(x) < infinity(); }
  KINGLET_FUNCTION Mask both(Mask a, Mask b) { return Mask::of(a.batch() & b.batch()); }
  KINGLET_FUNCTION Mask either(Mask a, Mask b) { return Mask::of(a.batch() | b.batch()); }
  KINGLET_FUNCTION Mask invert(Mask a) { return Mask::of(~a.batch()); }
  KINGLET_FUNCTION Mask first_lanes(int count) {
    return load(lane_numbers) < splat(static_cast<T>(count));
  }
  KINGLET_FUNCTION Vector select(Mask mask, Vector yes, Vector no) {
    return Vector::of(xsimd::select(mask.batch(), yes.batch(), no.batch()));
  }
#if defined(__AVX512F__)
  KINGLET_FUNCTION Vector keep(Mask mask, Vector x) { return select(mask, x, zero()); }
  KINGLET_FUNCTION Vector drop(Mask mask, Vector x) { return select(mask, zero(), x); }
#else
  KINGLET_FUNCTION Vector keep(Mask mask, Vector x) {
    return from_bits(to_bits(mask) & to_bits(x));
  }
  KINGLET_FUNCTION Vector drop(Mask mask, Vector x) {
    return from_bits(~to_bits(mask) & to_bits(x));
  }
#endif

  KINGLET_FUNCTION Vector even_lanes(Vector low, Vector high) {
    return every_second<0>(low, high, std::make_integer_sequence<int, lanes>());
  }
  KINGLET_FUNCTION Vector odd_lanes(Vector low, Vector high) {
    return every_second<1>(low, high, std::make_integer_sequence<int, lanes>());
  }

  KINGLET_FUNCTION void store_sums(Real* to, const Vector* four, int count, bool accumulate) {
    if constexpr (block_lanes == 4) {
      store_block(to, add_pairs(add_pairs(four[0], four[2]), add_pairs(four[1], four[3])), count,
                  accumulate);
    } else {
      store_block(to, add_pairs(four[0], four[1]), count, accumulate);
      if (count > 2) store_block(to + 2, add_pairs(four[2], four[3]), count - 2, accumulate);
    }
  }

 private:
  using Register = typename Vector::Register;
  using Word = std::conditional_t<digits == 24, std::uint32_t, std::uint64_t>;
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias
  typedef Word Bits __attribute__((vector_size(sizeof(Register))));
  typedef T Block __attribute__((vector_size(16)));
  // NOLINTEND(modernize-use-using)

  static constexpr int block_lanes = 16 / sizeof(T);
  static constexpr Word sign_bit = Word{1} << (8 * sizeof(T) - 1);
  static constexpr Word exponent_bits = sign_bit - (Word{1} << (digits - 1));
  static constexpr T integer_shift = static_cast<T>(Word{1} << (digits - 1));
  static constexpr T exponent_bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr T lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

  template <class VectorOrMask>
  KINGLET_FUNCTION Bits to_bits(VectorOrMask x) {
    return __builtin_bit_cast(Bits, x.raw);
  }
  KINGLET_FUNCTION Vector from_bits(Bits bits) {
    return Vector::of(__builtin_bit_cast(Register, bits));
  }

  template <int From, int... Lane>
  KINGLET_FUNCTION Vector every_second(Vector a, Vector b, std::integer_sequence<int, Lane...>) {
    return {__builtin_shufflevector(a.raw, b.raw, (2 * Lane + From)...)};
  }

  // Within each 128-bit block, the values of a and b in turn, from lane `From` on.
  template <int From, int... Lane>
  KINGLET_FUNCTION Vector interleave(Vector a, Vector b, std::integer_sequence<int, Lane...>) {
    return {__builtin_shufflevector(
        a.raw, b.raw,
        (Lane % 2 * lanes + Lane / block_lanes * block_lanes + Lane % block_lanes / 2 + From)...)};
  }
  KINGLET_FUNCTION Vector add_pairs(Vector a, Vector b) {
    const std::make_integer_sequence<int, lanes> all;
    return interleave<0>(a, b, all) + interleave<block_lanes / 2>(a, b, all);
  }

  template <int First>
  KINGLET_FUNCTION Block add_blocks(Register x) {
    Block block;
    if constexpr (block_lanes == 4) {
      block = __builtin_shufflevector(x, x, First, First + 1, First + 2, First + 3);
    } else {
      block = __builtin_shufflevector(x, x, First, First + 1);
    }
    if constexpr (First + block_lanes < lanes) block += add_blocks<First + block_lanes>(x);
    return block;
  }
  KINGLET_FUNCTION void store_block(Real* to, Vector blocks, int count, bool accumulate) {
    Block sums = add_blocks<0>(blocks.raw);
    if (count >= block_lanes) {
      Block earlier = {};
      if (accumulate) __builtin_memcpy(&earlier, to, sizeof(Block));
      if (accumulate) sums += earlier;
      __builtin_memcpy(to, &sums, sizeof(Block));
      return;
    }
    KINGLET_UNROLL
    for (int i = 0; i < block_lanes - 1; ++i) {
      if (i < count) to[i] = accumulate ? to[i] + sums[i] : sums[i];
    }
  }
};
