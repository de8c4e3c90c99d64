#include "tests/standins/objc.hpp"

#include <map>
#include <set>
#include <vector>

namespace kinglet::standin::objc {
namespace {

struct References {
  std::shared_ptr<Object> object;
  int count = 0;
};

std::map<const void*, References>& references() {
  static auto& all = *new std::map<const void*, References>;
  return all;
}

// A chain rather than a container, which would be gone before static destructors use it.
struct Pool {
  Pool* outer;
  std::vector<const void*> objects;
};
thread_local Pool* pool = nullptr;

void release(const void* id) {
  const std::shared_ptr<Object> object = live_object(id);
  --state().live_objects;
  if (--references()[id].count == 0) references().erase(id);
}

struct Error final : Object {
  Word receive(Message& message) override {
    if (message.selector == "localizedDescription") return autoreleased(description);
    return Object::receive(message);
  }
  std::shared_ptr<String> description;
};

struct ProcessInfo final : Object {
  struct Version {
    std::int64_t major, minor, patch;
  };
  Word receive(Message& message) override {
    if (message.selector != "isOperatingSystemAtLeastVersion:") return Object::receive(message);
    return message.next<Version>().major <= state().settings.macos_version ? 1 : 0;
  }
};

struct Class final : Object {
  Word receive(Message& message) override {
    const std::string method = name + " " + message.selector;
    if (message.must_fail) return 0;
    if (method == "NSString alloc") return owned(std::make_shared<String>());
    if (method == "MTLCompileOptions alloc") return owned(new_compile_options());
    if (method == "NSProcessInfo processInfo") return autoreleased(std::make_shared<ProcessInfo>());
    return Object::receive(message);
  }
  std::string name;
};

}  // namespace

Word Object::receive(Message& message) { misuse("unrecognized selector " + message.selector); }

Word String::receive(Message& message) {
  if (message.selector == "UTF8String") return reinterpret_cast<Word>(text.c_str());
  if (message.selector != "initWithUTF8String:") return Object::receive(message);
  text = message.next<const char*>();
  return reinterpret_cast<Word>(this);
}

Word owned(const std::shared_ptr<Object>& object) {
  References& entry = references()[object.get()];
  entry.object = object;
  ++entry.count;
  ++state().live_objects;
  return reinterpret_cast<Word>(object.get());
}

Word autoreleased(const std::shared_ptr<Object>& object) {
  if (pool == nullptr) misuse("an object was autoreleased with no pool, and would leak");
  pool->objects.push_back(object.get());
  return owned(object);
}

std::shared_ptr<Object> live_object(const void* id) {
  const auto found = references().find(id);
  if (found == references().end()) misuse("use of nil, or of an object that has been released");
  return found->second.object;
}

Word new_error(const std::string& description) {
  const auto error = std::make_shared<Error>();
  error->description = std::make_shared<String>(description);
  return autoreleased(error);
}

// NOLINTBEGIN(readability-identifier-naming): Apple's names

STANDIN_EXPORT const void* sel_registerName(const char* name) {
  const auto held = lock();
  static auto& selectors = *new std::set<std::string>;
  return selectors.insert(name).first->c_str();
}

STANDIN_EXPORT const void* objc_getClass(const char* name) {
  const auto held = lock();
  static auto& classes = *new std::map<std::string, std::shared_ptr<Class>>;
  std::shared_ptr<Class>& known = classes[name];
  if (!known) {
    known = std::make_shared<Class>();
    known->name = name;
    references()[known.get()] = {known, 1};
  }
  return known.get();
}

STANDIN_EXPORT void* objc_autoreleasePoolPush() { return pool = new Pool{pool, {}}; }

STANDIN_EXPORT void objc_autoreleasePoolPop(void* token) {
  const auto held = lock();
  if (token != pool) misuse("autorelease pools were popped out of order");
  const std::unique_ptr<Pool> popped(std::exchange(pool, pool->outer));
  for (const void* id : popped->objects) release(id);
}

// On Linux, unlike Apple silicon, this variadic function can be called through any exact prototype.
STANDIN_EXPORT Word objc_msgSend(const void* id, const char* selector, ...) {
  if (id == nullptr) return 0;
  const auto held = lock();
  const std::shared_ptr<Object> object = live_object(id);
  Message message{selector, {}, fails(selector)};
  if (message.selector == "retain") return owned(object);
  if (message.selector == "release" ||
      (message.must_fail && message.selector.starts_with("init"))) {
    release(id);
    return 0;
  }
  va_start(message.arguments, selector);
  const Word result = message.selector == "respondsToSelector:"
                          ? Word{object->responds_to(message.next<const char*>())}
                          : object->receive(message);
  va_end(message.arguments);
  return result;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace kinglet::standin::objc
