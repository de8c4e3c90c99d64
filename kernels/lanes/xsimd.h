// The registers of CompiledLanes through xsimd, at the full width of the compiler's flags. Shuffles
// and bit casts are the compiler's own: xsimd 8 lacks the first, and later versions spell the
// second differently.

template <class T>
struct XsimdRegisters {
  using Real = T;
  using Batch = xsimd::batch<T>;
  using Flags = xsimd::batch_bool<T>;
  using Register = typename Batch::register_type;
  using MaskRegister = typename Flags::register_type;
  static constexpr int lanes = static_cast<int>(Batch::size);

  KINGLET_FUNCTION Register splat(T value) { return Batch(value); }
  KINGLET_FUNCTION Register load(const T* from) { return Batch::load_unaligned(from); }
  KINGLET_FUNCTION void store(T* to, Register value) { Batch(value).store_unaligned(to); }

  KINGLET_FUNCTION MaskRegister less(Register a, Register b) { return Batch(a) < Batch(b); }
  KINGLET_FUNCTION MaskRegister less_equal(Register a, Register b) { return Batch(a) <= Batch(b); }
  KINGLET_FUNCTION MaskRegister equal(Register a, Register b) { return Batch(a) == Batch(b); }
  KINGLET_FUNCTION MaskRegister both(MaskRegister a, MaskRegister b) { return Flags(a) & Flags(b); }
  KINGLET_FUNCTION MaskRegister either(MaskRegister a, MaskRegister b) {
    return Flags(a) | Flags(b);
  }
  KINGLET_FUNCTION MaskRegister invert(MaskRegister a) { return ~Flags(a); }
  KINGLET_FUNCTION Register select(MaskRegister mask, Register yes, Register no) {
    return xsimd::select(Flags(mask), Batch(yes), Batch(no));
  }
};
