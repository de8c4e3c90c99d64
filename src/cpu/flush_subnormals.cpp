#include "src/cpu/flush_subnormals.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace kinglet::detail {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t kernel_mode = 0x9FC0;  // MXCSR: FTZ, DAZ and every exception masked
std::uint64_t read_mode() { return _mm_getcsr(); }
void write_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr std::uint64_t kernel_mode = std::uint64_t{1} << 24;  // FPCR: FZ alone
std::uint64_t read_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void write_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
#error "Kinglet runs on x86-64 and on 64-bit ARM"
#endif

}  // namespace

FlushSubnormals::FlushSubnormals() : callers_mode_(read_mode()) { write_mode(kernel_mode); }

FlushSubnormals::~FlushSubnormals() { write_mode(callers_mode_); }

}  // namespace kinglet::detail
