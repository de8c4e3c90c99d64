// The vector of XsimdLanes. It is compiled under the user's flags, and -ffast-math lets a compiler
// regroup sums, assume that nothing is NaN, and approximate a quotient. So every result goes
// through an empty `asm`, which costs no instruction but hides where the value came from, and the
// operations that a compiler would replace outright are spelt as instructions.

#if defined(__aarch64__)
#define KINGLET_VECTOR_REGISTER "w"
#elif defined(__AVX512F__)
#define KINGLET_VECTOR_REGISTER "v"
#else
#define KINGLET_VECTOR_REGISTER "x"
#endif

template <class T>
struct XsimdMask {
  using Register = typename xsimd::batch_bool<T>::register_type;
  Register raw;

  KINGLET_FUNCTION XsimdMask of(xsimd::batch_bool<T> mask) {
    Register raw = mask;
#if defined(__AVX512F__)
    asm("" : "+k"(raw));
#else
    asm("" : "+" KINGLET_VECTOR_REGISTER(raw));
#endif
    return {raw};
  }
  [[gnu::always_inline, nodiscard]] xsimd::batch_bool<T> batch() const { return raw; }
};

template <class T>
struct XsimdVector {
  using Register = typename xsimd::batch<T>::register_type;
  using Self = XsimdVector;
  using Mask = XsimdMask<T>;
  Register raw;

  KINGLET_FUNCTION Self of(xsimd::batch<T> value) {
    Register raw = value;
    asm("" : "+" KINGLET_VECTOR_REGISTER(raw));
    return {raw};
  }
  [[gnu::always_inline, nodiscard]] xsimd::batch<T> batch() const { return raw; }

#define KINGLET_OPERATOR(Result, symbol)                                 \
  [[gnu::always_inline]] friend Result operator symbol(Self a, Self b) { \
    return Result::of(a.batch() symbol b.batch());                       \
  }
  KINGLET_OPERATOR(Self, +)
  KINGLET_OPERATOR(Self, -)
  KINGLET_OPERATOR(Self, *)
  KINGLET_OPERATOR(Mask, <)
  KINGLET_OPERATOR(Mask, <=)
  KINGLET_OPERATOR(Mask, ==)
#undef KINGLET_OPERATOR
  [[gnu::always_inline]] friend Mask operator>(Self a, Self b) { return b < a; }
  [[gnu::always_inline]] friend Mask operator>=(Self a, Self b) { return b <= a; }
  [[gnu::always_inline]] friend Self operator/(Self a, Self b) { return divide(a, b); }

#if defined(__aarch64__)
#define KINGLET_ASM(text) asm(text : "=w"(a.raw) : "w"(a.raw), "w"(b.raw))
#define KINGLET_IN_FLOAT(x86, arm) KINGLET_ASM(arm " %0.4s, %1.4s, %2.4s")
#define KINGLET_IN_DOUBLE(x86, arm) KINGLET_ASM(arm " %0.2d, %1.2d, %2.2d")
#else
#if defined(__AVX__)
#define KINGLET_ASM(name)                  \
  asm("v" name " {%2, %1, %0|%0, %1, %2}"  \
      : "=" KINGLET_VECTOR_REGISTER(a.raw) \
      : KINGLET_VECTOR_REGISTER(a.raw), KINGLET_VECTOR_REGISTER(b.raw))
#else
#define KINGLET_ASM(name) asm(name " {%1, %0|%0, %1}" : "+x"(a.raw) : "x"(b.raw))
#endif
#define KINGLET_IN_FLOAT(x86, arm) KINGLET_ASM(x86 "ps")
#define KINGLET_IN_DOUBLE(x86, arm) KINGLET_ASM(x86 "pd")
#endif
#define KINGLET_INSTRUCTION(name, x86, arm)    \
  KINGLET_FUNCTION Self name(Self a, Self b) { \
    if constexpr (sizeof(T) == 4) {            \
      KINGLET_IN_FLOAT(x86, arm);              \
    } else {                                   \
      KINGLET_IN_DOUBLE(x86, arm);             \
    }                                          \
    return a;                                  \
  }
  KINGLET_INSTRUCTION(divide, "div", "fdiv")
  // These two return a NaN in `b`.
  KINGLET_INSTRUCTION(minimum, "min", "fmin")
  KINGLET_INSTRUCTION(maximum, "max", "fmax")
#undef KINGLET_INSTRUCTION
#undef KINGLET_IN_DOUBLE
#undef KINGLET_IN_FLOAT
#undef KINGLET_ASM

#if defined(__aarch64__)
#define KINGLET_ROOT(x86, arm) asm("fsqrt %0." arm ", %0." arm : "+w"(x.raw))
#elif defined(__AVX__)
#define KINGLET_ROOT(x86, arm) asm("vsqrt" x86 " %0, %0" : "+" KINGLET_VECTOR_REGISTER(x.raw))
#else
#define KINGLET_ROOT(x86, arm) asm("sqrt" x86 " %0, %0" : "+x"(x.raw))
#endif
  KINGLET_FUNCTION Self root(Self x) {
    if constexpr (sizeof(T) == 4) {
      KINGLET_ROOT("ps", "4s");
    } else {
      KINGLET_ROOT("pd", "2d");
    }
    return x;
  }
#undef KINGLET_ROOT
};

#undef KINGLET_VECTOR_REGISTER
