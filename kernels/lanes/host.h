#pragma once

// What the kernel subset's macros mean in host C++.

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): kernels say size_t, without std::

#define KINGLET_FUNCTION static inline __attribute__((always_inline))
#define KINGLET_DEVICE  // memory that the executor owns
#define KINGLET_THREAD  // a local variable
#ifndef KINGLET_UNROLL  // empty under sanitizers, which take minutes over unrolled code
#define KINGLET_UNROLL _Pragma("GCC unroll 32")
#endif

// A literal with a decimal point, in the precision of the policy `L` that is in scope.
#define KINGLET_REAL(literal) static_cast<typename L::Real>(literal)
