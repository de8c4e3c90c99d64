#pragma once

#include <string>

#include "src/runtime/gpu/cuda/api.hpp"
#include "src/runtime/gpu/shared_library.hpp"

namespace kinglet::detail::cuda {

struct Api {
  SharedLibrary library;
  KINGLET_CUDA_FUNCTIONS(KINGLET_CUDA_MEMBER)
};

// A share in the first GPU's primary context, which a user's own CUDA code may be using too.
class Context {
 public:
  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] const Api& api() const { return api_; }
  [[nodiscard]] const std::string& device_name() const { return device_name_; }
  [[nodiscard]] int architecture() const { return architecture_; }  // 90 for sm_90
  [[nodiscard]] int major_version() const { return version_ / 1000; }

  // Calls with this context current, and then gives the thread back the one it had.
  template <class Callee, class... Arguments>
  [[nodiscard]] Status status_of(const Callee& function, Arguments... arguments) const {
    if (const Status status = api_.push_context.call(handle_); status != 0) return status;
    const Status status = function.call(arguments...);
    Handle popped = nullptr;
    const Status pop_status = api_.pop_context.call(&popped);
    return status != 0 ? status : pop_status;
  }

  template <class Callee, class... Arguments>
  void call(const Callee& function, Arguments... arguments) const {
    check(function.symbol, status_of(function, arguments...));
  }

  // For destructors, which can do nothing about a failure.
  template <class Callee, class... Arguments>
  void try_call(const Callee& function, Arguments... arguments) const {
    static_cast<void>(status_of(function, arguments...));
  }

  void check(const char* symbol, Status status) const;

 private:
  Api api_;
  int version_ = 0;
  int device_ = 0;
  int architecture_ = 0;
  std::string device_name_;
  Handle handle_ = nullptr;
};

}  // namespace kinglet::detail::cuda
