// Errors, the device and its context.

#include <cstdio>
#include <utility>

#include "tests/standins/cuda.hpp"

namespace kinglet::standin::cuda {
namespace {

bool initialized = false;
thread_local int context_depth = 0;
thread_local char last_reason[512];

void require_device(int device) { require(device == 0, invalid_device, "there is one device"); }

const char* name_of(int result) {
  switch (result) {
    case success:
      return "CUDA_SUCCESS";
    case invalid_value:
      return "CUDA_ERROR_INVALID_VALUE";
    case out_of_memory:
      return "CUDA_ERROR_OUT_OF_MEMORY";
    case not_initialized:
      return "CUDA_ERROR_NOT_INITIALIZED";
    case invalid_device:
      return "CUDA_ERROR_INVALID_DEVICE";
    case invalid_image:
      return "CUDA_ERROR_INVALID_IMAGE";
    case invalid_context:
      return "CUDA_ERROR_INVALID_CONTEXT";
    case no_binary_for_gpu:
      return "CUDA_ERROR_NO_BINARY_FOR_GPU";
    case invalid_handle:
      return "CUDA_ERROR_INVALID_HANDLE";
    case not_found:
      return "CUDA_ERROR_NOT_FOUND";
    case launch_failed:
      return "CUDA_ERROR_LAUNCH_FAILED";
    default:
      return "CUDA_ERROR_UNKNOWN";
  }
}

}  // namespace

Context& context() {
  static Context& primary = *new Context;
  return primary;
}

void require(bool condition, Result result, const std::string& reason) {
  if (!condition) throw Refusal{result, reason};
}

int api(const char* name, Needs needs, const std::function<void()>& body) {
  const auto held = lock();
  try {
    require(!fails(name), unknown, "the stand-in was told to fail this call");
    require(needs == Needs::nothing || initialized, not_initialized, "cuInit comes first");
    if (needs == Needs::context) {
      require(context_depth > 0 && context().references > 0, invalid_context, "none is current");
      require(context().fault.empty(), launch_failed, context().fault);
    }
    body();
    return success;
  } catch (const Refusal& refusal) {
    std::snprintf(last_reason, sizeof(last_reason), "%s", refusal.reason.c_str());
    return refusal.result;
  }
}

void* add(std::shared_ptr<Object> object) {
  void* handle = object.get();
  context().objects[handle] = std::move(object);
  ++state().live_objects;
  return handle;
}

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names

STANDIN_EXPORT int cuGetErrorName(int result, const char** name) {
  return api(__func__, Needs::nothing, [&] { *name = name_of(result); });
}

STANDIN_EXPORT int cuGetErrorString(int /*result*/, const char** text) {
  return api(__func__, Needs::nothing, [&] { *text = last_reason; });
}

STANDIN_EXPORT int cuInit(unsigned flags) {
  return api(__func__, Needs::nothing, [&] {
    require(flags == 0, invalid_value, "the flags must be 0");
    initialized = true;
  });
}

STANDIN_EXPORT int cuDriverGetVersion(int* version) {
  return api(__func__, Needs::nothing, [&] { *version = 13000; });
}

STANDIN_EXPORT int cuDeviceGet(int* device, int ordinal) {
  return api(__func__, Needs::initialization, [&] {
    require_device(ordinal);
    *device = 0;
  });
}

STANDIN_EXPORT int cuDeviceGetName(char* name, int size, int device) {
  return api(__func__, Needs::initialization, [&] {
    require_device(device);
    std::snprintf(name, static_cast<std::size_t>(size), "Emulated CUDA GPU");
  });
}

STANDIN_EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
  return api(__func__, Needs::initialization, [&] {
    require_device(device);
    require(attribute == 75 || attribute == 76, invalid_value, "not the compute capability");
    const int architecture = state().settings.cuda_architecture;
    *value = attribute == 75 ? architecture / 10 : architecture % 10;
  });
}

STANDIN_EXPORT int cuDevicePrimaryCtxRetain(void** handle, int device) {
  return api(__func__, Needs::initialization, [&] {
    require_device(device);
    ++context().references;
    ++state().live_objects;
    *handle = &context();
  });
}

// What a healthy context still holds stays in `live_objects`, as a leak. After a fault, nothing
// could be freed.
STANDIN_EXPORT int cuDevicePrimaryCtxRelease_v2(int device) {
  return api(__func__, Needs::initialization, [&] {
    require_device(device);
    require(context().references > 0, invalid_context, "it is not retained");
    --state().live_objects;
    if (--context().references > 0) return;
    if (!context().fault.empty()) {
      state().live_objects -= context().objects.size() + context().allocations.size();
    }
    context() = {};
  });
}

STANDIN_EXPORT int cuCtxPushCurrent_v2(void* handle) {
  return api(__func__, Needs::initialization, [&] {
    require(handle == &context() && context().references > 0, invalid_context, "not a context");
    ++context_depth;
  });
}

STANDIN_EXPORT int cuCtxPopCurrent_v2(void** handle) {
  return api(__func__, Needs::initialization, [&] {
    require(context_depth > 0, invalid_context, "none is current");
    --context_depth;
    if (handle != nullptr) *handle = &context();
  });
}

STANDIN_EXPORT int cuCtxGetCurrent(void** handle) {
  return api(__func__, Needs::initialization,
             [&] { *handle = context_depth > 0 ? &context() : nullptr; });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace kinglet::standin::cuda
