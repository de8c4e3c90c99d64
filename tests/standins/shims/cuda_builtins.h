// What NVRTC declares without a header, as far as the kernels use it, for the host's compiler.

#include "emulator.h"

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)

using size_t = __SIZE_TYPE__;

struct StandinIndex {
  unsigned x;
};
extern const StandinIndex threadIdx __asm__("standin_thread");
extern const StandinIndex blockIdx __asm__("standin_block");
extern const StandinIndex blockDim __asm__("standin_block_size");

#define __float_as_uint(x) __builtin_bit_cast(unsigned, x)
#define __uint_as_float(x) __builtin_bit_cast(float, x)
#define __double_as_longlong(x) __builtin_bit_cast(long long, x)
#define __longlong_as_double(x) __builtin_bit_cast(double, x)

#define fmaf(a, b, c) STANDIN_MULTIPLY_ADD(__builtin_fmaf(a, b, c))
#define fma(a, b, c) STANDIN_MULTIPLY_ADD(__builtin_fma(a, b, c))
#define fabsf(x) __builtin_fabsf(x)
#define fabs(x) __builtin_fabs(x)
#define rintf(x) __builtin_rintf(x)
#define rint(x) __builtin_rint(x)
static inline float sqrtf(float x) { return __builtin_sqrtf(x); }
static inline double sqrt(double x) { return __builtin_sqrt(x); }

static inline void __syncthreads() { standin_barrier(); }
static inline unsigned __ballot_sync(unsigned lanes, int vote) {
  return standin_ballot(lanes, vote != 0);
}
static inline float __shfl_xor_sync(unsigned lanes, float value, int lane_xor) {
  return __uint_as_float(unsigned(standin_shuffle(lanes, __float_as_uint(value), lane_xor)));
}
static inline double __shfl_xor_sync(unsigned lanes, double value, int lane_xor) {
  return __longlong_as_double(standin_shuffle(lanes, __double_as_longlong(value), lane_xor));
}
