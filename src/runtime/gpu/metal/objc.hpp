#pragma once

// As much of Objective-C as driving Metal from plain C++ takes.

#include <cstdint>
#include <memory>
#include <string>

namespace kinglet::detail::metal {

using Id = void*;
using Integer = std::int64_t;
using Unsigned = std::uint64_t;

struct Runtime {
  void (*message_send)();
  void* (*selector)(const char*);
  Id (*class_named)(const char*);
  void* (*push_pool)();
  void (*pop_pool)(void*);
  Id (*default_device)();
  Id (*all_devices)();
};

// Loads the system's libraries on the first call. Throws if they are missing.
const Runtime& runtime();

// The types must be exactly the method's. A variadic prototype would not do: on Apple silicon such
// arguments go on the stack, where the method does not look.
template <class Result = void, class... Arguments>
Result send(Id receiver, const char* selector, Arguments... arguments) {
  const auto method = reinterpret_cast<Result (*)(Id, void*, Arguments...)>(runtime().message_send);
  return method(receiver, runtime().selector(selector), arguments...);
}

// Frees the temporary objects of its scope.
class AutoreleasePool {
 public:
  AutoreleasePool() = default;
  AutoreleasePool(const AutoreleasePool&) = delete;
  AutoreleasePool& operator=(const AutoreleasePool&) = delete;
  ~AutoreleasePool() { runtime().pop_pool(pool_); }

 private:
  void* pool_ = runtime().push_pool();
};

struct Release {
  void operator()(Id object) const;
};
// Takes over the result of a method whose name starts with new, alloc or copy.
using Object = std::unique_ptr<void, Release>;

// Keeps the result of any other method beyond its pool.
Object retained(Id object);

Object new_string(const std::string& text);
// Both need a pool.
std::string text_of(Id string);
std::string description_of(Id error);

bool responds_to(Id object, const char* selector);

}  // namespace kinglet::detail::metal
