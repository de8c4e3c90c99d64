// The kernel subset in Metal Shading Language 3.1, the first with built-ins at program scope.

#include <metal_stdlib>

#pragma METAL fp contract(off)

#define KINGLET_FUNCTION static inline __attribute__((always_inline))
#define KINGLET_DEVICE device
#define KINGLET_THREAD thread
#define KINGLET_UNROLL _Pragma("clang loop unroll(full)")
#define KINGLET_UNROLL_IF_NARROW KINGLET_UNROLL
#define KINGLET_PRAGMA(words) _Pragma(#words)
#define KINGLET_GPU_UNROLL(count) KINGLET_PRAGMA(clang loop unroll_count(count))
#define KINGLET_BARRIER() metal::threadgroup_barrier(metal::mem_flags::mem_device)
#define KINGLET_SETTLE(pointer)
#define KINGLET_REAL(literal) literal##f

uint builtin_lane [[thread_index_in_simdgroup]];
uint builtin_warp [[simdgroup_index_in_threadgroup]];
uint builtin_block [[threadgroup_position_in_grid]];
uint builtin_block_size [[threads_per_threadgroup]];

template <class T>
struct GpuNumber;

template <>
struct GpuNumber<float> {
  using Bits = uint;
  using Four = float4;
  enum { digits = 24, exponent_bias = 127 };

  KINGLET_FUNCTION Bits to_bits(float x) { return as_type<Bits>(x); }
  KINGLET_FUNCTION float from_bits(Bits bits) { return as_type<float>(bits); }
  KINGLET_FUNCTION float mul_add(float a, float b, float c) { return metal::fma(a, b, c); }
  KINGLET_FUNCTION float magnitude(float x) { return metal::fabs(x); }
  KINGLET_FUNCTION float root(float x) { return metal::precise::sqrt(x); }
  KINGLET_FUNCTION float nearest(float x) { return metal::rint(x); }
};

struct GpuWarp {
  KINGLET_FUNCTION int lane() { return static_cast<int>(builtin_lane); }
  KINGLET_FUNCTION int in_block() { return static_cast<int>(builtin_warp); }
  KINGLET_FUNCTION int block() { return static_cast<int>(builtin_block); }
  KINGLET_FUNCTION int block_warps() { return static_cast<int>(builtin_block_size / 32); }
  KINGLET_FUNCTION uint ballot(bool vote) {
    return static_cast<uint>(static_cast<metal::simd_vote::vote_t>(metal::simd_ballot(vote)));
  }
  KINGLET_FUNCTION float from_partner(float value, int lane_xor) {
    return metal::simd_shuffle_xor(value, static_cast<ushort>(lane_xor));
  }
};

#include "kernels/lanes/gpu.h"
