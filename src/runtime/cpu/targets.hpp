#pragma once

// Pins the Highway targets. A file that is compiled for each of them reads:
//
//   #include "src/runtime/cpu/targets.hpp"
//   #define HWY_TARGET_INCLUDE "its/own/path.cpp"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//
// and is named *_simd.cpp, which makes the build take back any -march flag of a parent project.

#if defined(__x86_64__)
// The lowest bits are the best targets, so this keeps our three and all below SSSE3: the baseline.
#define HWY_DISABLED_TARGETS (((HWY_SSSE3 << 1) - 1) & ~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4))
#else
// One target, the compiler's own. SVE's vectors cannot be array elements or struct members.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif

#include <hwy/detect_targets.h>

#include <type_traits>

#include "src/runtime/cpu/instruction_set.hpp"

// A pointer to the copy of `function` that was compiled for an InstructionSet.
#if defined(__x86_64__)
#define KINGLET_FOR_INSTRUCTION_SET(set, function)                        \
  ((set) == ::kinglet::detail::InstructionSet::avx512 ? &N_AVX3::function \
   : (set) == ::kinglet::detail::InstructionSet::avx2 ? &N_AVX2::function \
   : (set) == ::kinglet::detail::InstructionSet::sse4 ? &N_SSE4::function \
                                                      : &HWY_STATIC_DISPATCH(function))
#else
#define KINGLET_FOR_INSTRUCTION_SET(set, function) \
  (static_cast<void>(set),                         \
   std::add_pointer_t<decltype(HWY_STATIC_DISPATCH(function))>(HWY_STATIC_DISPATCH(function)))
#endif
