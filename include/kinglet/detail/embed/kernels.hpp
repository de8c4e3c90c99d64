#pragma once

#include <cstdint>
#include <kinglet/detail/sample/steps.hpp>
#include <limits>
#include <type_traits>
#include <utility>
#include <xsimd/xsimd.hpp>

/// The name of an inline namespace that differs with the compiler's -march and -m flags. Code that
/// calls kinglet::embed from an inline function belongs in one, or the linker may pick a copy that
/// was compiled for another processor.
#if defined(__aarch64__)
#define KINGLET_EMBED_ARCHITECTURE for_neon
#elif defined(__AVX512VBMI__)
#define KINGLET_EMBED_ARCHITECTURE for_avx512_vbmi
#elif defined(__AVX512VL__)
#define KINGLET_EMBED_ARCHITECTURE for_avx512_vl
#elif defined(__AVX512F__)
#define KINGLET_EMBED_ARCHITECTURE for_avx512
#elif defined(__AVX2__) && defined(__FMA__)
#define KINGLET_EMBED_ARCHITECTURE for_avx2_fma
#elif defined(__AVX2__)
#define KINGLET_EMBED_ARCHITECTURE for_avx2
#elif defined(__FMA__)
#define KINGLET_EMBED_ARCHITECTURE for_avx_fma
#elif defined(__AVX__)
#define KINGLET_EMBED_ARCHITECTURE for_avx
#elif defined(__SSE4_2__)
#define KINGLET_EMBED_ARCHITECTURE for_sse4_2
#elif defined(__SSE4_1__)
#define KINGLET_EMBED_ARCHITECTURE for_sse4_1
#elif defined(__SSSE3__)
#define KINGLET_EMBED_ARCHITECTURE for_ssse3
#elif defined(__SSE3__)
#define KINGLET_EMBED_ARCHITECTURE for_sse3
#else
#define KINGLET_EMBED_ARCHITECTURE for_sse2
#endif

#include <kinglet/detail/kernels/lanes/host.h>

// Under -ffast-math Clang warns of any function named `infinity`. The policy's is made from bits.
#pragma GCC diagnostic push
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wnan-infinity-disabled"
#endif

namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// clang-format off
#include <kinglet/detail/kernels/lanes/xsimd_vector.h>
#include <kinglet/detail/kernels/lanes/xsimd.h>
#include <kinglet/detail/kernels/math/fitted.h>
#include <kinglet/detail/kernels/math/exp.h>
#include <kinglet/detail/kernels/math/log.h>
#include <kinglet/detail/kernels/math/pow.h>
#include <kinglet/detail/kernels/math/sigmoids.h>
#include <kinglet/detail/kernels/math/trigonometry.h>
#include <kinglet/detail/kernels/math/operators.h>
#include <kinglet/detail/kernels/sample/all.h>
// clang-format on

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded

#pragma GCC diagnostic pop
