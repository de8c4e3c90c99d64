#pragma once

#include <cstdint>

// The processor's floating-point mode. Kernels round to nearest, trap on nothing and flush
// subnormals to zero. Each access is a barrier, so no load or store moves across it.
namespace kinglet::detail {

#if defined(__x86_64__)
inline constexpr std::uint64_t kernel_mode = 0x9FC0;  // MXCSR: FTZ, DAZ and every exception masked
inline constexpr std::uint64_t status_flags = 0x3F;

[[gnu::always_inline]] inline std::uint64_t read_mode() {
  std::uint32_t mode = 0;
  asm volatile("stmxcsr %0" : "=m"(mode) : : "memory");
  return mode;
}
[[gnu::always_inline]] inline void write_mode(std::uint64_t mode) {
  const auto word = static_cast<std::uint32_t>(mode);
  asm volatile("ldmxcsr %0" : : "m"(word) : "memory");
}
#elif defined(__aarch64__)
inline constexpr std::uint64_t kernel_mode = std::uint64_t{1} << 24;  // FPCR: FZ alone
inline constexpr std::uint64_t status_flags = 0;

[[gnu::always_inline]] inline std::uint64_t read_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
  return mode;
}
[[gnu::always_inline]] inline void write_mode(std::uint64_t mode) {
  asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
#error "Kinglet runs on x86-64 and on 64-bit ARM"
#endif

// Holds this thread in the kernels' mode, for calls so short that the switch counts. A thread that
// is in it already, as audio threads are, pays for one read.
class KernelMode {
 public:
  [[gnu::always_inline]] KernelMode() : callers_(read_mode()) {
    // Raising a flag anew is slow, so those that are set stay set.
    if (differs()) write_mode(kernel_mode | (callers_ & status_flags));
  }
  [[gnu::always_inline]] ~KernelMode() {
    if (differs()) write_mode(callers_);
  }
  KernelMode(const KernelMode&) = delete;
  KernelMode& operator=(const KernelMode&) = delete;

 private:
  [[gnu::always_inline, nodiscard]] bool differs() const {
    return (callers_ & ~status_flags) != kernel_mode;
  }

  std::uint64_t callers_;
};

}  // namespace kinglet::detail
