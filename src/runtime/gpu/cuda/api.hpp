#pragma once

// The parts of cuda.h and nvrtc.h that Kinglet calls, so that it builds without them.
// tests/gpu/cuda_declarations_test.cpp compares these with NVIDIA's.

#include <cstddef>

namespace kinglet::detail::cuda {

using Status = int;    // CUresult or nvrtcResult: 0 is success
using Handle = void*;  // a context, stream, module, function, graph, node or program
using Address = unsigned long long;

inline constexpr Status out_of_memory = 2;
inline constexpr int capability_major_attribute = 75;
inline constexpr int capability_minor_attribute = 76;
inline constexpr unsigned non_blocking_stream = 1;

// CUDA_KERNEL_NODE_PARAMS_v2
struct KernelNode {
  Handle function = nullptr;
  unsigned grid[3] = {1, 1, 1};
  unsigned block[3] = {1, 1, 1};
  unsigned shared_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
  Handle library_kernel = nullptr;
  Handle context = nullptr;
};

// X(our name, symbol, parameters...). Each returns a Status.
// clang-format off
#define KINGLET_CUDA_FUNCTIONS(X)                                                                  \
  X(initialize,        cuInit,                       unsigned)                                     \
  X(driver_version,    cuDriverGetVersion,           int*)                                         \
  X(error_name,        cuGetErrorName,               Status, const char**)                         \
  X(error_text,        cuGetErrorString,             Status, const char**)                         \
  X(get_device,        cuDeviceGet,                  int*, int)                                    \
  X(device_name,       cuDeviceGetName,              char*, int, int)                              \
  X(device_attribute,  cuDeviceGetAttribute,         int*, int, int)                               \
  X(retain_context,    cuDevicePrimaryCtxRetain,     Handle*, int)                                 \
  X(release_context,   cuDevicePrimaryCtxRelease_v2, int)                                          \
  X(push_context,      cuCtxPushCurrent_v2,          Handle)                                       \
  X(pop_context,       cuCtxPopCurrent_v2,           Handle*)                                      \
  X(create_stream,     cuStreamCreate,               Handle*, unsigned)                            \
  X(destroy_stream,    cuStreamDestroy_v2,           Handle)                                       \
  X(wait_for_stream,   cuStreamSynchronize,          Handle)                                       \
  X(memory_info,       cuMemGetInfo_v2,              std::size_t*, std::size_t*)                   \
  X(allocate,          cuMemAlloc_v2,                Address*, std::size_t)                        \
  X(free,              cuMemFree_v2,                 Address)                                      \
  X(upload,            cuMemcpyHtoDAsync_v2,         Address, const void*, std::size_t, Handle)    \
  X(download,          cuMemcpyDtoHAsync_v2,         void*, Address, std::size_t, Handle)          \
  X(load_module,       cuModuleLoadData,             Handle*, const void*)                         \
  X(unload_module,     cuModuleUnload,               Handle)                                       \
  X(get_function,      cuModuleGetFunction,          Handle*, Handle, const char*)                 \
  X(create_graph,      cuGraphCreate,                Handle*, unsigned)                            \
  X(destroy_graph,     cuGraphDestroy,               Handle)                                       \
  X(add_kernel_node,   cuGraphAddKernelNode_v2,      Handle*, Handle, const Handle*, std::size_t,  \
                                                     const KernelNode*)                            \
  X(instantiate_graph, cuGraphInstantiateWithFlags,  Handle*, Handle, unsigned long long)          \
  X(destroy_instance,  cuGraphExecDestroy,           Handle)                                       \
  X(launch_graph,      cuGraphLaunch,                Handle, Handle)

#define KINGLET_NVRTC_FUNCTIONS(X)                                                                 \
  X(version,            nvrtcVersion,              int*, int*)                                     \
  X(architecture_count, nvrtcGetNumSupportedArchs, int*)                                           \
  X(architectures,      nvrtcGetSupportedArchs,    int*)                                           \
  X(create_program,     nvrtcCreateProgram,        Handle*, const char*, const char*, int,         \
                                                   const char* const*, const char* const*)         \
  X(destroy_program,    nvrtcDestroyProgram,       Handle*)                                        \
  X(compile,            nvrtcCompileProgram,       Handle, int, const char* const*)                \
  X(log_size,           nvrtcGetProgramLogSize,    Handle, std::size_t*)                           \
  X(log,                nvrtcGetProgramLog,        Handle, char*)                                  \
  X(ptx_size,           nvrtcGetPTXSize,           Handle, std::size_t*)                           \
  X(ptx,                nvrtcGetPTX,               Handle, char*)                                  \
  X(cubin_size,         nvrtcGetCUBINSize,         Handle, std::size_t*)                           \
  X(cubin,              nvrtcGetCUBIN,             Handle, char*)
// clang-format on

template <class... Parameters>
struct Function {
  using Type = Status(Parameters...);
  const char* symbol;
  Type* call;
};

// Declares a member that finds itself in the SharedLibrary `library`, an earlier member.
#define KINGLET_CUDA_MEMBER(name, symbol, ...) \
  Function<__VA_ARGS__> name{#symbol, library.function<Status(__VA_ARGS__)>(#symbol)};

}  // namespace kinglet::detail::cuda
