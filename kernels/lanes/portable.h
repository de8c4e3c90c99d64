// The registers of CompiledLanes with no library: the compiler's own vectors, or with one lane
// plain numbers, which any compiler has.

template <class T, int Lanes>
struct RegisterOf;

template <class T>
struct RegisterOf<T, 1> {
  using Type = T;
};

#if KINGLET_GNU
template <class T, int Lanes>
struct RegisterOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef T Type __attribute__((vector_size(Lanes * sizeof(T))));
};
#define KINGLET_SHUFFLE __builtin_shufflevector
// Without optimisation std::bit_cast is a call, which the linker may take from a file with other
// flags.
#define KINGLET_BIT_CAST __builtin_bit_cast
#else
#define KINGLET_SHUFFLE no_shuffle_of_one_lane
#define KINGLET_BIT_CAST(Type, value) std::bit_cast<Type>(value)
#endif

#if defined(__aarch64__)
#define KINGLET_VECTOR_REGISTER "w"
#elif defined(__AVX512F__)
#define KINGLET_VECTOR_REGISTER "v"
#else
#define KINGLET_VECTOR_REGISTER "x"
#endif

// An empty `asm` costs no instruction, but hides where a value came from.
template <class Register>
KINGLET_FUNCTION Register settled(Register value) {
#if KINGLET_GNU && (defined(__SSE2__) || defined(__aarch64__))
  if constexpr (std::is_integral_v<Register>) {
    asm("" : "+k"(value));  // a mask of AVX-512
  } else {
    asm("" : "+" KINGLET_VECTOR_REGISTER(value));
  }
#elif KINGLET_GNU && defined(__arm__) && defined(__ARM_FP)
  if constexpr (std::is_same_v<Register, float>) {
    asm("" : "+t"(value));
  } else if constexpr (std::is_same_v<Register, double> && (__ARM_FP & 8) != 0) {
    asm("" : "+w"(value));
  } else if constexpr (!std::is_same_v<Register, bool>) {
    asm("" : "+r"(value));
  }
#elif KINGLET_GNU && \
    (__FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || __FLT_EVAL_METHOD__ > 0)
  asm("" : "+m"(value));
#endif
  return value;
}

template <class T, int Lanes>
struct PortableRegisters {
  using Real = T;
  using Register = typename RegisterOf<T, Lanes>::Type;
  using MaskRegister = decltype(Register{} < Register{});
  static constexpr int lanes = Lanes;

  KINGLET_FUNCTION Register splat(T value) {
    return repeat(value, std::make_index_sequence<Lanes>());
  }
  KINGLET_FUNCTION Register load(const T* from) {
    if constexpr (Lanes == 1) return Register{*from};
    Register value;
    std::memcpy(&value, from, sizeof(value));
    return value;
  }
  KINGLET_FUNCTION void store(T* to, Register value) {
    if constexpr (Lanes == 1) {
      *to = value;
    } else {
      std::memcpy(to, &value, sizeof(value));
    }
  }

  KINGLET_FUNCTION MaskRegister less(Register a, Register b) { return unless_nan(a < b, a, b); }
  KINGLET_FUNCTION MaskRegister less_equal(Register a, Register b) {
    return unless_nan(a <= b, a, b);
  }
  KINGLET_FUNCTION MaskRegister equal(Register a, Register b) { return unless_nan(a == b, a, b); }
  KINGLET_FUNCTION MaskRegister both(MaskRegister a, MaskRegister b) { return a & b; }
  KINGLET_FUNCTION MaskRegister either(MaskRegister a, MaskRegister b) { return a | b; }
  KINGLET_FUNCTION MaskRegister invert(MaskRegister a) {
    if constexpr (Lanes == 1) {
      return !a;
    } else {
      return ~a;
    }
  }
  KINGLET_FUNCTION Register select(MaskRegister mask, Register yes, Register no) {
    if constexpr (Lanes == 1) {
      return mask ? yes : no;
    } else {
      return mask < 0 ? yes : no;  // x86 blends by the sign
    }
  }

 private:
  template <std::size_t... Lane>
  KINGLET_FUNCTION Register repeat(T value, std::index_sequence<Lane...> /*lanes*/) {
    return Register{(static_cast<void>(Lane), value)...};
  }

  // Under -ffast-math, a comparison that sets flags may be taken as true for a NaN.
  KINGLET_FUNCTION MaskRegister unless_nan(MaskRegister result, [[maybe_unused]] Register a,
                                           [[maybe_unused]] Register b) {
#if KINGLET_GNU && __FINITE_MATH_ONLY__ && !defined(__SSE2__) && !defined(__aarch64__)
    using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    using Bits = typename RegisterOf<Word, Lanes>::Type;
    constexpr Word largest = ~Word{0} << std::numeric_limits<T>::digits;  // infinity, shifted
    result = both(result, settled(KINGLET_BIT_CAST(Bits, a)) << 1 <= largest);
    result = both(result, settled(KINGLET_BIT_CAST(Bits, b)) << 1 <= largest);
#endif
    return result;
  }
};
