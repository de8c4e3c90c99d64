#include "src/runtime/gpu/metal/objc.hpp"

#include "src/base/fail.hpp"
#include "src/runtime/gpu/shared_library.hpp"

namespace kinglet::detail::metal {
namespace {

// Where macOS keeps the library, or else on the loader's path.
SharedLibrary load(const std::string& folder, const std::string& name) {
  return {fmt::format("Metal: cannot load {}; Metal needs macOS", name), {folder + name, name}};
}

SharedLibrary load_framework(const std::string& name) {
  return load(fmt::format("/System/Library/Frameworks/{}.framework/", name), name);
}

Runtime load_runtime() {
  const SharedLibrary objc = load("/usr/lib/", "libobjc.A.dylib");
  load_framework("Foundation");
  load_framework("CoreGraphics");  // without it, there is no default device
  const SharedLibrary framework = load_framework("Metal");
  return {.message_send = objc.function<void()>("objc_msgSend"),
          .selector = objc.function<void*(const char*)>("sel_registerName"),
          .class_named = objc.function<Id(const char*)>("objc_getClass"),
          .push_pool = objc.function<void*()>("objc_autoreleasePoolPush"),
          .pop_pool = objc.function<void(void*)>("objc_autoreleasePoolPop"),
          .default_device = framework.function<Id()>("MTLCreateSystemDefaultDevice"),
          .all_devices = framework.function<Id()>("MTLCopyAllDevices")};
}

}  // namespace

const Runtime& runtime() {
  static const Runtime loaded = load_runtime();
  return loaded;
}

void Release::operator()(Id object) const {
  const AutoreleasePool pool;
  send(object, "release");
}

Object retained(Id object) { return Object(send<Id>(object, "retain")); }

Object new_string(const std::string& text) {
  Id blank = send<Id>(runtime().class_named("NSString"), "alloc");
  Object string(send<Id>(blank, "initWithUTF8String:", text.c_str()));
  if (!string) fail("Metal: initWithUTF8String: failed on a text of {} bytes", text.size());
  return string;
}

std::string text_of(Id string) {
  const char* text = send<const char*>(string, "UTF8String");
  return text != nullptr ? text : "";
}

std::string description_of(Id error) {
  return error != nullptr ? text_of(send<Id>(error, "localizedDescription")) : "no reason given";
}

bool responds_to(Id object, const char* selector) {
  return send<bool>(object, "respondsToSelector:", runtime().selector(selector));
}

}  // namespace kinglet::detail::metal
