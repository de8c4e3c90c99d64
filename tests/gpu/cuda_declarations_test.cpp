// Compares src/runtime/gpu/cuda/api.hpp with NVIDIA's headers.

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "src/runtime/gpu/cuda/api.hpp"
#include "tests/gpu/vendor_tools.hpp"

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>

namespace kinglet::detail::cuda {
namespace {

// Our spelling of one of NVIDIA's types: an enum is an int, and a handle is a void*.
template <class T>
struct Ours {
  using Type = std::conditional_t<std::is_enum_v<T> && sizeof(T) == sizeof(int), int, T>;
};
template <class T>
using OursOf = typename Ours<T>::Type;

template <class T>
  requires std::is_class_v<T>
struct Ours<T> {
  using Type = void;
};
template <class T>
struct Ours<const T*> {
  using Type = const OursOf<T>*;
};
template <class T>
struct Ours<T*> {
  using Type = OursOf<T>*;
};
template <>
struct Ours<void> {
  using Type = void;
};
template <>
struct Ours<CUDA_KERNEL_NODE_PARAMS_v2> {
  using Type = KernelNode;
};
template <class Result, class... Parameters>
struct Ours<Result(Parameters...)> {
  using Type = OursOf<Result>(OursOf<Parameters>...);
};

#define KINGLET_TEXT(name) #name
#define KINGLET_EXPANDED(name) KINGLET_TEXT(name)
// cuda.h redirects a function that has several versions to the current one, with a macro.
#define KINGLET_COMPARE(name, symbol, ...)                                                 \
  EXPECT_TRUE((std::is_same_v<OursOf<decltype(symbol)>, Status(__VA_ARGS__)>)) << #symbol; \
  EXPECT_STREQ(#symbol, KINGLET_EXPANDED(symbol));

TEST(CudaDeclarations, MatchTheHeaders) {
  KINGLET_CUDA_FUNCTIONS(KINGLET_COMPARE)
  KINGLET_NVRTC_FUNCTIONS(KINGLET_COMPARE)
  static_assert(std::is_same_v<OursOf<decltype(nvrtcGetErrorString)>, const char*(Status)>);

  static_assert(CUDA_SUCCESS == 0 && NVRTC_SUCCESS == 0);
  static_assert(out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
  static_assert(capability_major_attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  static_assert(capability_minor_attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  static_assert(non_blocking_stream == CU_STREAM_NON_BLOCKING);

  using Theirs = CUDA_KERNEL_NODE_PARAMS_v2;
  static_assert(sizeof(KernelNode) == sizeof(Theirs));
  static_assert(offsetof(KernelNode, function) == offsetof(Theirs, func));
  static_assert(offsetof(KernelNode, grid) == offsetof(Theirs, gridDimX));
  static_assert(offsetof(KernelNode, block) == offsetof(Theirs, blockDimX));
  static_assert(offsetof(KernelNode, shared_bytes) == offsetof(Theirs, sharedMemBytes));
  static_assert(offsetof(KernelNode, arguments) == offsetof(Theirs, kernelParams));
  static_assert(offsetof(KernelNode, extra) == offsetof(Theirs, extra));
  static_assert(offsetof(KernelNode, library_kernel) == offsetof(Theirs, kern));
  static_assert(offsetof(KernelNode, context) == offsetof(Theirs, ctx));
}

}  // namespace
}  // namespace kinglet::detail::cuda
#else
TEST(CudaDeclarations, MatchTheHeaders) { KINGLET_SKIP_WITHOUT("cuda.h and nvrtc.h"); }
#endif
