// The Lanes policy over Highway. docs/architecture.md gives the contract of each member.
// Included once for each target, inside that target's namespace, so it has no guard.

#include "kernels/lanes/highway_blocks.h"

template <class T>
struct HighwayLanes {
  using Real = T;
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  using Mask = decltype(hn::FirstN(Tag(), 0));

  static constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag()));
  static constexpr int slots = lanes;
  static constexpr int mask_bytes = (lanes + 7) / 8;
  static constexpr int digits = std::numeric_limits<T>::digits;

  // Wide rather than tall, which takes the fewest loads: on an Ice Lake with AVX-512, 6 rows by 4
  // vectors reach 95% of peak, 12 by 2 reach 83% and 8 by 2 reach 76%.
  static constexpr bool has_32_registers = HWY_ARCH_ARM_A64 != 0 || HWY_TARGET == HWY_AVX3;
  static constexpr int vectors = has_32_registers ? 4 : 2;
  static constexpr int product_rows = 6;
  static constexpr int gradient_rows = has_32_registers ? 6 : 3;

  KINGLET_FUNCTION Vector splat(Real value) { return hn::Set(Tag(), value); }
  KINGLET_FUNCTION Vector zero() { return hn::Zero(Tag()); }
  KINGLET_FUNCTION Vector infinity() { return splat(std::numeric_limits<T>::infinity()); }
  KINGLET_FUNCTION Vector not_a_number() { return splat(std::numeric_limits<T>::quiet_NaN()); }
  KINGLET_FUNCTION Vector load(const Real* from) { return hn::LoadU(Tag(), from); }
  KINGLET_FUNCTION Vector load_once(const Real* from) {
    Vector value = load(from);
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
    __asm__("" : "+v"(value.raw));  // or GCC loads it within each of two instructions that use it
#endif
    return value;
  }
  KINGLET_FUNCTION void prefetch(const Real* from) { __builtin_prefetch(from); }
  KINGLET_FUNCTION void store(Real* to, Vector value) { hn::StoreU(value, Tag(), to); }

  KINGLET_FUNCTION Vector mul_add(Vector a, Vector b, Vector c) { return hn::MulAdd(a, b, c); }
  KINGLET_FUNCTION Vector negate(Vector x) { return hn::Neg(x); }
  KINGLET_FUNCTION Vector abs(Vector x) { return hn::Abs(x); }
  KINGLET_FUNCTION Vector copy_sign(Vector x, Vector sign) { return hn::CopySign(x, sign); }
  KINGLET_FUNCTION Vector sqrt(Vector x) { return hn::Sqrt(x); }
  KINGLET_FUNCTION Vector flush(Vector x) { return x; }  // the processor's mode has done it
  KINGLET_FUNCTION Vector round(Vector x) { return hn::Round(x); }

#if HWY_ARCH_ARM_A64
  // Highway's Min and Max drop a NaN here; these instructions keep it.
  KINGLET_FUNCTION Vector at_most(Vector x, Vector limit) {
    if constexpr (lanes == 4) return Vector(vminq_f32(x.raw, limit.raw));
    if constexpr (lanes == 2) return Vector(vminq_f64(x.raw, limit.raw));
  }
  KINGLET_FUNCTION Vector at_least(Vector x, Vector limit) { return larger(x, limit); }
  KINGLET_FUNCTION Vector larger(Vector a, Vector b) {
    if constexpr (lanes == 4) return Vector(vmaxq_f32(a.raw, b.raw));
    if constexpr (lanes == 2) return Vector(vmaxq_f64(a.raw, b.raw));
  }
#else
  // x86 returns the second operand when either is NaN.
  static constexpr bool keeps_second_nan = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;
  KINGLET_FUNCTION Vector at_most(Vector x, Vector limit) {
    return keeps_second_nan ? hn::Min(limit, x) : select(limit < x, limit, x);
  }
  KINGLET_FUNCTION Vector at_least(Vector x, Vector limit) {
    return keeps_second_nan ? hn::Max(limit, x) : select(x < limit, limit, x);
  }
  KINGLET_FUNCTION Vector larger(Vector a, Vector b) {
    return hn::Or(at_least(a, b), hn::VecFromMask(Tag(), is_nan(b)));  // all ones is a NaN
  }
#endif

  KINGLET_FUNCTION Vector power_of_two(Vector exponent) {
    // Adding 2^(digits - 1) leaves the biased exponent in the lowest bits.
    const Vector biased = exponent + splat(integer_shift + exponent_bias);
    return from_bits(hn::ShiftLeft<digits - 1>(to_bits(biased)));
  }
  KINGLET_FUNCTION Vector exponent(Vector x) {
    const Vector biased = from_bits(hn::ShiftRight<digits - 1>(to_bits(x)));
    return hn::Or(biased, splat(integer_shift)) - splat(integer_shift + exponent_bias);
  }
  KINGLET_FUNCTION Vector mantissa(Vector x) { return hn::Or(hn::AndNot(infinity(), x), splat(1)); }

  KINGLET_FUNCTION Mask is_nan(Vector x) { return hn::IsNaN(x); }
  KINGLET_FUNCTION Mask is_finite(Vector x) { return hn::IsFinite(x); }
  KINGLET_FUNCTION Mask both(Mask a, Mask b) { return hn::And(a, b); }
  KINGLET_FUNCTION Mask either(Mask a, Mask b) { return hn::Or(a, b); }
  KINGLET_FUNCTION Mask but_not(Mask a, Mask b) { return hn::AndNot(b, a); }
  KINGLET_FUNCTION Mask invert(Mask a) { return hn::Not(a); }
  KINGLET_FUNCTION Mask first_lanes(int count) {
    return hn::FirstN(Tag(), static_cast<size_t>(count < 0 ? 0 : count < lanes ? count : lanes));
  }
  KINGLET_FUNCTION Vector select(Mask mask, Vector yes, Vector no) {
    return hn::IfThenElse(mask, yes, no);
  }
  KINGLET_FUNCTION Vector keep(Mask mask, Vector x) { return hn::IfThenElseZero(mask, x); }
  KINGLET_FUNCTION Vector drop(Mask mask, Vector x) { return hn::IfThenZeroElse(mask, x); }

  KINGLET_FUNCTION void store_mask(unsigned char* words, int index, Mask mask) {
    hn::StoreMaskBits(Tag(), mask, words + static_cast<ptrdiff_t>(index) * mask_bytes);
  }
  KINGLET_FUNCTION Mask load_mask(const unsigned char* words, int index) {
    const unsigned char* const word = words + static_cast<ptrdiff_t>(index) * mask_bytes;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_SCALAR
    return hn::LoadMaskBits(Tag(), word);
#else
    // A broadcast from memory is cheaper than Highway's way, through a general register.
    static constexpr hwy::MakeUnsigned<T> lane_bits[] = {1, 2, 4, 8, 16, 32, 64, 128};
    const auto bits = hn::BitCast(BitsTag(), hn::Set(hn::Repartition<uint8_t, Tag>(), *word));
    return hn::RebindMask(Tag(), hn::TestBit(bits, hn::LoadU(BitsTag(), lane_bits)));
#endif
  }

  KINGLET_FUNCTION int lane(int slot) { return slot; }
  KINGLET_FUNCTION Vector from_slots(const Real* values) { return load(values); }
  KINGLET_FUNCTION void to_slots(Real* values, Vector vector) { store(values, vector); }

  KINGLET_FUNCTION void load_columns(const Real* const* rows, int column, Vector* four) {
    HighwayBlocks<T>::load_columns(rows, column, four);
  }
  KINGLET_FUNCTION void store_sums(Real* to, const Vector* four, int count, bool accumulate) {
    HighwayBlocks<T>::store_sums(to, four, count, accumulate);
  }

  KINGLET_FUNCTION Vector sum_of_lanes(Vector x) { return hn::SumOfLanes(Tag(), x); }

 private:
  using BitsTag = hn::RebindToUnsigned<Tag>;
  static constexpr T integer_shift = static_cast<T>(uint64_t{1} << (digits - 1));
  static constexpr T exponent_bias = std::numeric_limits<T>::max_exponent - 1;

  KINGLET_FUNCTION hn::Vec<BitsTag> to_bits(Vector x) { return hn::BitCast(BitsTag(), x); }
  KINGLET_FUNCTION Vector from_bits(hn::Vec<BitsTag> bits) { return hn::BitCast(Tag(), bits); }
};
