#pragma once

// The macros of host.h, for a compiler that has none of GNU's extensions.

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): kernels say size_t, without std::

#define KINGLET_FUNCTION static inline
#define KINGLET_DEVICE
#define KINGLET_THREAD
#undef KINGLET_UNROLL
#define KINGLET_UNROLL
#define KINGLET_UNROLL_IF_NARROW
#define KINGLET_SETTLE(pointer) static_cast<void>(pointer)
#define KINGLET_REAL(literal) static_cast<typename L::Real>(literal)
