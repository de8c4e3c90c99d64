#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <kinglet/detail/embed/architecture.hpp>
#include <kinglet/detail/float_mode.hpp>
#include <kinglet/detail/sample/diagonal_plan.hpp>
#include <kinglet/detail/sample/steps.hpp>
#include <limits>
#include <type_traits>
#include <utility>

#if KINGLET_EMBED_XSIMD
#include <xsimd/xsimd.hpp>
#endif
#if KINGLET_GNU && defined(__aarch64__)
#include <arm_neon.h>
#elif KINGLET_GNU && defined(__SSE4_1__)
#include <immintrin.h>
#elif !KINGLET_GNU || !defined(__SSE2__)
#include <cmath>
#endif

#if KINGLET_GNU
#include <kinglet/detail/kernels/lanes/host.h>
#else
#include <kinglet/detail/kernels/lanes/standard_host.h>
#endif

// Under -ffast-math Clang warns of any function named `infinity`. The policy's is made from bits.
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wnan-infinity-disabled"
#endif

namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// clang-format off
#include <kinglet/detail/kernels/lanes/portable.h>
#include <kinglet/detail/kernels/lanes/compiled_vector.h>
#include <kinglet/detail/kernels/lanes/compiled_shuffles.h>
#include <kinglet/detail/kernels/lanes/compiled.h>
#include <kinglet/detail/kernels/math/fitted.h>
#include <kinglet/detail/kernels/math/exp.h>
#include <kinglet/detail/kernels/math/log.h>
#include <kinglet/detail/kernels/math/pow.h>
#include <kinglet/detail/kernels/math/sigmoids.h>
#include <kinglet/detail/kernels/math/trigonometry.h>
#include <kinglet/detail/kernels/math/operators.h>
#include <kinglet/detail/kernels/sample/all.h>
#include <kinglet/detail/kernels/sample/diagonals.h>
// clang-format on

template <class T, int Bytes>
using PortableLanes =
    CompiledLanes<PortableRegisters<T, Bytes == 0 ? 1 : Bytes / static_cast<int>(sizeof(T))>>;

#if KINGLET_EMBED_XSIMD
#include <kinglet/detail/kernels/lanes/xsimd.h>
template <class T>
using WidestLanes = CompiledLanes<XsimdRegisters<T>>;
#else
template <class T>
using WidestLanes = PortableLanes<T, KINGLET_EMBED_VECTOR_BYTES>;
#endif

// For networks that would leave many of AVX-512's lanes empty.
#if KINGLET_EMBED_VECTOR_BYTES == 64 && defined(__AVX512VL__) && defined(__FMA__)
template <class T>
using NarrowerLanes = PortableLanes<T, 32>;
#else
template <class T>
using NarrowerLanes = WidestLanes<T>;
#endif

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded

#if defined(__clang__)
#pragma clang diagnostic pop
#endif
