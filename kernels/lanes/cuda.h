// The kernel subset in CUDA, as NVRTC compiles it: with no header at all.

#define KINGLET_FUNCTION static __device__ __forceinline__
#define KINGLET_DEVICE
#define KINGLET_THREAD
#define KINGLET_UNROLL _Pragma("unroll")
#define KINGLET_UNROLL_IF_NARROW KINGLET_UNROLL
#define KINGLET_PRAGMA(words) _Pragma(#words)
#define KINGLET_GPU_UNROLL(count) KINGLET_PRAGMA(unroll count)
#define KINGLET_BARRIER() __syncthreads()
#define KINGLET_SETTLE(pointer)
#define KINGLET_REAL(literal) static_cast<typename L::Real>(literal)

template <class T>
struct GpuNumber;

template <>
struct GpuNumber<float> {
  using Bits = unsigned;
  using Four = float4;
  enum { digits = 24, exponent_bias = 127 };

  KINGLET_FUNCTION Bits to_bits(float x) { return __float_as_uint(x); }
  KINGLET_FUNCTION float from_bits(Bits bits) { return __uint_as_float(bits); }
  KINGLET_FUNCTION float mul_add(float a, float b, float c) { return fmaf(a, b, c); }
  KINGLET_FUNCTION float magnitude(float x) { return fabsf(x); }
  KINGLET_FUNCTION float root(float x) { return sqrtf(x); }
  KINGLET_FUNCTION float nearest(float x) { return rintf(x); }
};

template <>
struct GpuNumber<double> {
  using Bits = unsigned long long;
  struct alignas(16) Four {
    double x, y, z, w;
  };
  enum { digits = 53, exponent_bias = 1023 };

  KINGLET_FUNCTION Bits to_bits(double x) { return static_cast<Bits>(__double_as_longlong(x)); }
  KINGLET_FUNCTION double from_bits(Bits bits) {
    return __longlong_as_double(static_cast<long long>(bits));
  }
  KINGLET_FUNCTION double mul_add(double a, double b, double c) { return fma(a, b, c); }
  KINGLET_FUNCTION double magnitude(double x) { return fabs(x); }
  KINGLET_FUNCTION double root(double x) { return sqrt(x); }
  KINGLET_FUNCTION double nearest(double x) { return rint(x); }
};

struct GpuWarp {
  KINGLET_FUNCTION int lane() { return static_cast<int>(threadIdx.x % 32); }
  KINGLET_FUNCTION int in_block() { return static_cast<int>(threadIdx.x / 32); }
  KINGLET_FUNCTION int block() { return static_cast<int>(blockIdx.x); }
  KINGLET_FUNCTION int block_warps() { return static_cast<int>(blockDim.x / 32); }
  KINGLET_FUNCTION unsigned ballot(bool vote) { return __ballot_sync(0xffffffffU, vote); }
  template <class T>
  KINGLET_FUNCTION T from_partner(T value, int lane_xor) {
    return __shfl_xor_sync(0xffffffffU, value, lane_xor);
  }
};

#include "kernels/lanes/gpu.h"
