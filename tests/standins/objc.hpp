#pragma once

// The stand-in for Objective-C: reference counts, autorelease pools and messages.

#include <cstdarg>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "tests/standins/state.hpp"

namespace kinglet::standin::objc {

// Every result that the driver asks for comes back in one integer register.
using Word = std::uintptr_t;

struct Message {
  std::string selector;
  std::va_list arguments;
  bool must_fail = false;

  template <class Argument>
  Argument next() {
    return va_arg(arguments, Argument);
  }
};

struct Object : std::enable_shared_from_this<Object> {
  virtual ~Object() = default;
  [[nodiscard]] virtual bool responds_to(const std::string& /*selector*/) const { return false; }
  // An override ends by calling this, which stops the program as an unknown selector would.
  virtual Word receive(Message& message);
};

// Each gives the program a reference: its own, or one that the current pool holds.
Word owned(const std::shared_ptr<Object>& object);
Word autoreleased(const std::shared_ptr<Object>& object);

std::shared_ptr<Object> live_object(const void* id);

template <class Kind>
std::shared_ptr<Kind> next_object(Message& message) {
  auto object = std::dynamic_pointer_cast<Kind>(live_object(message.next<void*>()));
  if (!object) misuse("an argument of " + message.selector + " is of the wrong class");
  return object;
}

struct String final : Object {
  explicit String(std::string value = {}) : text(std::move(value)) {}
  Word receive(Message& message) override;
  std::string text;
};

Word new_error(const std::string& description);  // autoreleased

std::shared_ptr<Object> new_compile_options();

}  // namespace kinglet::standin::objc
