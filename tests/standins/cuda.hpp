#pragma once

// What the files of the stand-in for libcuda share.

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "tests/standins/memory.hpp"
#include "tests/standins/state.hpp"

namespace kinglet::standin::cuda {

enum Result {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_handle = 400,
  not_found = 500,
  launch_failed = 719,
  unknown = 999
};

// Thrown by `require`, and returned by the call. cuGetErrorString then gives the reason.
struct Refusal {
  Result result;
  std::string reason;
};
void require(bool condition, Result result, const std::string& reason);

enum class Needs { nothing, initialization, context };

// Runs the body of one of the library's functions.
int api(const char* name, Needs needs, const std::function<void()>& body);

struct Object {
  virtual ~Object() = default;
};

// Work runs only when it is waited for, so a missing wait gives wrong results.
struct Stream final : Object {
  std::deque<std::function<void()>> work;
  std::size_t submissions = 0;
};

// The primary context, the only one there is.
struct Context {
  int references = 0;
  std::string fault;  // of a launch: like the real one, it lasts until the context goes
  std::map<const void*, std::shared_ptr<Object>> objects;
  std::map<unsigned long long, std::shared_ptr<Allocation>> allocations;
};
Context& context();

void* add(std::shared_ptr<Object> object);

template <class Kind>
Kind& get(const void* handle) {
  const auto found = context().objects.find(handle);
  auto* object =
      found != context().objects.end() ? dynamic_cast<Kind*>(found->second.get()) : nullptr;
  require(object != nullptr, invalid_handle, "not a live handle of this kind");
  return *object;
}

template <class Kind>
void destroy(const void* handle) {
  get<Kind>(handle);
  context().objects.erase(handle);
  --state().live_objects;
}

// The allocation that holds all of these bytes.
std::shared_ptr<Allocation> allocation_at(unsigned long long address, std::size_t bytes);
unsigned char* host_pointer(unsigned long long address, std::size_t bytes);

}  // namespace kinglet::standin::cuda
