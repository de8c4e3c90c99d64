#pragma once

namespace kinglet::detail {

// Kernels that both Highway and xsimd run, as compiled for one instruction set.
struct SharedKernels {
  using Kernel = void (*)(int inputs, int outputs, const float* weights, const float* x, float* y);

  int lanes;
  Kernel dense_packed;
  Kernel dense_by_rows;
  Kernel tanh;
};

// One for each build of bench/xsimd/build.cpp.
extern const SharedKernels xsimd_sse4, xsimd_avx2, xsimd_avx512, xsimd_neon;

}  // namespace kinglet::detail
