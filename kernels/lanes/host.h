#pragma once

// What the kernel subset's macros mean in host C++.

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): kernels say size_t, without std::

#define KINGLET_FUNCTION static inline __attribute__((always_inline))
#define KINGLET_DEVICE  // memory that the executor owns
#define KINGLET_THREAD  // a local variable
#ifndef KINGLET_UNROLL  // empty under sanitizers, which take minutes over unrolled code
#define KINGLET_UNROLL _Pragma("GCC unroll 32")
#endif
// For a loop over a panel's vectors. Given NEON's four at once, compilers mix them and spill.
#if defined(__aarch64__)
#define KINGLET_UNROLL_IF_NARROW _Pragma("GCC unroll 1")
#else
#define KINGLET_UNROLL_IF_NARROW KINGLET_UNROLL
#endif

// A GPU knows every size, and might unroll a long loop whole and spill.
#define KINGLET_GPU_UNROLL(count)

// Makes the compiler keep a pointer as it is. It would otherwise take an address apart, and add the
// parts up again at each use in a register block.
#define KINGLET_SETTLE(pointer) __asm__("" : "+r"(pointer))

// The warps of a GPU's block share an item of a Scan. On a CPU, one thread has it.
#define KINGLET_SHARERS 1
#define KINGLET_SHARE 0
#define KINGLET_BARRIER()

// A literal with a decimal point, in the precision of the policy `L` that is in scope.
#define KINGLET_REAL(literal) static_cast<typename L::Real>(literal)
