#pragma once

#include <kinglet/detail/compiler.hpp>

// What the compiler's flags allow: the instruction set, and the bytes in its vectors, or 0.
#if !KINGLET_GNU
#define KINGLET_EMBED_SET(X) X(for_any, 0)
#elif defined(__aarch64__)
#define KINGLET_EMBED_SET(X) X(for_neon, 16)
#elif defined(__AVX512VBMI__)
#define KINGLET_EMBED_SET(X) X(for_avx512_vbmi, 64)
#elif defined(__AVX512VL__)
#define KINGLET_EMBED_SET(X) X(for_avx512_vl, 64)
#elif defined(__AVX512F__)
#define KINGLET_EMBED_SET(X) X(for_avx512, 64)
#elif defined(__AVX2__) && defined(__FMA__)
#define KINGLET_EMBED_SET(X) X(for_avx2_fma, 32)
#elif defined(__AVX2__)
#define KINGLET_EMBED_SET(X) X(for_avx2, 32)
#elif defined(__FMA__)
#define KINGLET_EMBED_SET(X) X(for_avx_fma, 32)
#elif defined(__AVX__)
#define KINGLET_EMBED_SET(X) X(for_avx, 32)
#elif defined(__SSE4_2__)
#define KINGLET_EMBED_SET(X) X(for_sse4_2, 16)
#elif defined(__SSE4_1__)
#define KINGLET_EMBED_SET(X) X(for_sse4_1, 16)
#elif defined(__SSSE3__)
#define KINGLET_EMBED_SET(X) X(for_ssse3, 16)
#elif defined(__SSE3__)
#define KINGLET_EMBED_SET(X) X(for_sse3, 16)
#elif defined(__SSE2__)
#define KINGLET_EMBED_SET(X) X(for_sse2, 16)
#elif defined(__wasm_simd128__)
#define KINGLET_EMBED_SET(X) X(for_simd128, 16)
#else
#define KINGLET_EMBED_SET(X) X(for_scalars, 0)
#endif

// GCC does not align the stack of 64-bit Windows for vectors of more than 16 bytes.
#if KINGLET_GNU && defined(_WIN64) && !defined(__clang__) && defined(__SSE2__)
#define KINGLET_EMBED_BYTES_OF(name, bytes) 16
#define KINGLET_EMBED_XSIMD 0
#else
#define KINGLET_EMBED_BYTES_OF(name, bytes) bytes
#if KINGLET_GNU && (defined(__x86_64__) || defined(__aarch64__)) && !defined(KINGLET_NO_XSIMD) && \
    __has_include(<xsimd/xsimd.hpp>)
#define KINGLET_EMBED_XSIMD 1
#else
#define KINGLET_EMBED_XSIMD 0
#endif
#endif

#if KINGLET_EMBED_XSIMD
#define KINGLET_EMBED_NAME_OF(name, bytes) name
#else
#define KINGLET_EMBED_NAME_OF(name, bytes) name##_portable
#endif

#define KINGLET_EMBED_VECTOR_BYTES KINGLET_EMBED_SET(KINGLET_EMBED_BYTES_OF)

/// The name of an inline namespace that differs with the compiler's -march and -m flags. Code that
/// calls kinglet::embed from an inline function belongs in one, or the linker may pick a copy that
/// was compiled for another processor.
#define KINGLET_EMBED_ARCHITECTURE KINGLET_EMBED_SET(KINGLET_EMBED_NAME_OF)
