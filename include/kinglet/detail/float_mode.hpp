#pragma once

#include <cstdint>
#include <kinglet/detail/compiler.hpp>

#if !KINGLET_GNU && defined(_M_X64)
#include <xmmintrin.h>
#endif

// The processor's floating-point mode. Kernels round to nearest, trap on nothing and flush
// subnormals to zero. Each access is a barrier, so no load or store moves across it.
namespace kinglet::detail {

#if (KINGLET_GNU && defined(__SSE2__)) || defined(_M_X64)
inline constexpr std::uint64_t kernel_mode = 0x9FC0;  // MXCSR: FTZ, DAZ and every exception masked
inline constexpr std::uint64_t status_flags = 0x3F;

KINGLET_ALWAYS_INLINE inline std::uint64_t read_mode() {
#if KINGLET_GNU
  std::uint32_t mode = 0;
  asm volatile("stmxcsr %0" : "=m"(mode) : : "memory");
  return mode;
#else
  return _mm_getcsr();
#endif
}
KINGLET_ALWAYS_INLINE inline void write_mode(std::uint64_t mode) {
  const auto word = static_cast<std::uint32_t>(mode);
#if KINGLET_GNU
  asm volatile("ldmxcsr %0" : : "m"(word) : "memory");
#else
  _mm_setcsr(word);
#endif
}
#elif KINGLET_GNU && defined(__aarch64__)
inline constexpr std::uint64_t kernel_mode = std::uint64_t{1} << 24;  // FPCR: FZ alone
inline constexpr std::uint64_t status_flags = 0;

KINGLET_ALWAYS_INLINE inline std::uint64_t read_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
  return mode;
}
KINGLET_ALWAYS_INLINE inline void write_mode(std::uint64_t mode) {
  asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#elif KINGLET_GNU && defined(__arm__) && defined(__ARM_FP)
inline constexpr std::uint64_t kernel_mode = std::uint64_t{1} << 24;  // FPSCR: FZ alone
inline constexpr std::uint64_t status_flags = 0xFC3F60FF;  // all but FZ, DN, rounding and traps

KINGLET_ALWAYS_INLINE inline std::uint64_t read_mode() {
  std::uint32_t mode = 0;
  asm volatile("vmrs %0, fpscr" : "=r"(mode) : : "memory");
  return mode;
}
KINGLET_ALWAYS_INLINE inline void write_mode(std::uint64_t mode) {
  asm volatile("vmsr fpscr, %0" : : "r"(static_cast<std::uint32_t>(mode)) : "memory");
}
#else
// The mode is left alone, or there is none, as in WebAssembly. Subnormals are then kept.
inline constexpr std::uint64_t kernel_mode = 0;
inline constexpr std::uint64_t status_flags = 0;

inline std::uint64_t read_mode() { return kernel_mode; }
inline void write_mode(std::uint64_t /*mode*/) {}
#endif

inline constexpr bool flushes_subnormals = kernel_mode != 0;

// Holds this thread in the kernels' mode, for calls so short that the switch counts. A thread that
// is in it already, as audio threads are, pays for one read.
class KernelMode {
 public:
  KINGLET_ALWAYS_INLINE KernelMode() : callers_(read_mode()) {
    // Raising a flag anew is slow, so those that are set stay set.
    if (differs()) write_mode(kernel_mode | (callers_ & status_flags));
  }
  KINGLET_ALWAYS_INLINE ~KernelMode() {
    if (differs()) write_mode(callers_);
  }
  KernelMode(const KernelMode&) = delete;
  KernelMode& operator=(const KernelMode&) = delete;

 private:
  [[nodiscard]] KINGLET_ALWAYS_INLINE bool differs() const {
    return (callers_ & ~status_flags) != kernel_mode;
  }

  std::uint64_t callers_;
};

}  // namespace kinglet::detail
