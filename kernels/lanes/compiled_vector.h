// The vector of CompiledLanes. It is compiled under the user's flags, and -ffast-math lets a
// compiler regroup sums, assume that nothing is NaN, and approximate a quotient. So every result is
// settled, and the operations that a compiler would replace outright are spelt as instructions.
// Needs portable.h.

template <class Registers>
struct CompiledMask {
  typename Registers::MaskRegister raw;

  KINGLET_FUNCTION CompiledMask of(typename Registers::MaskRegister raw) { return {settled(raw)}; }
};

template <class Registers>
struct CompiledVector {
  using T = typename Registers::Real;
  using Self = CompiledVector;
  using Mask = CompiledMask<Registers>;
  typename Registers::Register raw;

  KINGLET_FUNCTION Self of(typename Registers::Register raw) { return {settled(raw)}; }

#define KINGLET_OPERATOR(Result, symbol, expression)                    \
  KINGLET_ALWAYS_INLINE friend Result operator symbol(Self a, Self b) { \
    return Result::of(expression);                                      \
  }
  KINGLET_OPERATOR(Self, +, a.raw + b.raw)
  KINGLET_OPERATOR(Self, -, a.raw - b.raw)
  KINGLET_OPERATOR(Self, *, (a.raw * b.raw))
  KINGLET_OPERATOR(Mask, <, Registers::less(a.raw, b.raw))
  KINGLET_OPERATOR(Mask, <=, Registers::less_equal(a.raw, b.raw))
  KINGLET_OPERATOR(Mask, ==, Registers::equal(a.raw, b.raw))
#undef KINGLET_OPERATOR
  KINGLET_ALWAYS_INLINE friend Mask operator>(Self a, Self b) { return b < a; }
  KINGLET_ALWAYS_INLINE friend Mask operator>=(Self a, Self b) { return b <= a; }
  KINGLET_ALWAYS_INLINE friend Self operator/(Self a, Self b) { return divide(a, b); }

  // xsimd 8 does not fuse with AVX-512.
  KINGLET_FUNCTION Self fused(Self a, Self b, Self c) {
#if KINGLET_GNU && defined(__aarch64__)
    if constexpr (sizeof(T) == 4) return of(vfmaq_f32(c.raw, a.raw, b.raw));
    if constexpr (sizeof(T) == 8) return of(vfmaq_f64(c.raw, a.raw, b.raw));
#elif KINGLET_GNU && (defined(__FMA__) || defined(__AVX512F__))
#define KINGLET_FUSE(bytes, prefix)                                                  \
  if constexpr (sizeof(Self) == (bytes)) {                                           \
    if constexpr (sizeof(T) == 4) return of(prefix##_fmadd_ps(a.raw, b.raw, c.raw)); \
    if constexpr (sizeof(T) == 8) return of(prefix##_fmadd_pd(a.raw, b.raw, c.raw)); \
  }
    KINGLET_FUSE(16, _mm)
    KINGLET_FUSE(32, _mm256)
    KINGLET_FUSE(64, _mm512)
#undef KINGLET_FUSE
#elif KINGLET_GNU && defined(__FP_FAST_FMAF)
    if constexpr (sizeof(Self) == 4) return of(__builtin_fmaf(a.raw, b.raw, c.raw));
    return a * b + c;
#else
    return a * b + c;
#endif
  }

  // `minimum` and `maximum` return a NaN in `b`.
#if KINGLET_GNU && (defined(__SSE2__) || defined(__aarch64__))
#if defined(__aarch64__)
#define KINGLET_ASM(text) asm(text : "=w"(a.raw) : "w"(a.raw), "w"(b.raw))
#define KINGLET_BINARY(x86, arm, suffix, as) KINGLET_ASM(arm " %0." as ", %1." as ", %2." as)
#define KINGLET_UNARY(x86, arm, suffix, as) asm(arm " %0." as ", %0." as : "+w"(a.raw))
#elif defined(__AVX__)
#define KINGLET_ASM(text)                  \
  asm(text                                 \
      : "=" KINGLET_VECTOR_REGISTER(a.raw) \
      : KINGLET_VECTOR_REGISTER(a.raw), KINGLET_VECTOR_REGISTER(b.raw))
#define KINGLET_BINARY(x86, arm, suffix, as) KINGLET_ASM("v" x86 suffix " {%2, %1, %0|%0, %1, %2}")
#define KINGLET_UNARY(x86, arm, suffix, as) \
  asm("v" x86 suffix " %0, %0" : "+" KINGLET_VECTOR_REGISTER(a.raw))
#else
#define KINGLET_ASM(text) asm(text : "+x"(a.raw) : "x"(b.raw))
#define KINGLET_BINARY(x86, arm, suffix, as) KINGLET_ASM(x86 suffix " {%1, %0|%0, %1}")
#define KINGLET_UNARY(x86, arm, suffix, as) asm(x86 suffix " %0, %0" : "+x"(a.raw))
#endif
#define KINGLET_INSTRUCTION(FORM, x86, arm) \
  if constexpr (sizeof(T) == 4) {           \
    FORM(x86, arm, "ps", "4s");             \
  } else {                                  \
    FORM(x86, arm, "pd", "2d");             \
  }                                         \
  return a
  KINGLET_FUNCTION Self divide(Self a, Self b) {
    KINGLET_INSTRUCTION(KINGLET_BINARY, "div", "fdiv");
  }
  KINGLET_FUNCTION Self minimum(Self a, Self b) {
    KINGLET_INSTRUCTION(KINGLET_BINARY, "min", "fmin");
  }
  KINGLET_FUNCTION Self maximum(Self a, Self b) {
    KINGLET_INSTRUCTION(KINGLET_BINARY, "max", "fmax");
  }
  KINGLET_FUNCTION Self root(Self a) { KINGLET_INSTRUCTION(KINGLET_UNARY, "sqrt", "fsqrt"); }
#undef KINGLET_INSTRUCTION
#undef KINGLET_UNARY
#undef KINGLET_BINARY
#undef KINGLET_ASM
#else
  KINGLET_FUNCTION Self divide(Self a, Self b) { return of(a.raw / settled(b.raw)); }
  KINGLET_FUNCTION Self minimum(Self a, Self b) {
    return of(Registers::select((a < b).raw, a.raw, b.raw));
  }
  KINGLET_FUNCTION Self maximum(Self a, Self b) {
    return of(Registers::select((b < a).raw, a.raw, b.raw));
  }
  KINGLET_FUNCTION Self root(Self a) {
    T values[Registers::lanes];
    Registers::store(values, a.raw);
    for (T& value : values) value = std::sqrt(value);
    return of(Registers::load(values));
  }
#endif
};
