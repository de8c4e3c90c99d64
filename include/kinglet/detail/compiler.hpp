#pragma once

// What the headers use beyond standard C++. KINGLET_STANDARD_CXX makes GCC and Clang do without it,
// as any other compiler does.
#if (defined(__GNUC__) || defined(__clang__)) && !defined(KINGLET_STANDARD_CXX)
#define KINGLET_GNU 1
#define KINGLET_ALWAYS_INLINE __attribute__((always_inline))
#define KINGLET_NEVER_INLINE __attribute__((noinline))
#define KINGLET_FLATTEN __attribute__((flatten))
#else
#define KINGLET_GNU 0
#define KINGLET_ALWAYS_INLINE
#define KINGLET_FLATTEN
#if defined(_MSC_VER)
#define KINGLET_NEVER_INLINE __declspec(noinline)
#else
#define KINGLET_NEVER_INLINE
#endif
#endif
