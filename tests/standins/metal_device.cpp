// The device, and what it compiles and allocates.

#include <stdexcept>

#include "tests/standins/metal.hpp"

namespace kinglet::standin::objc {
namespace {

struct CompileOptions final : Object {
  [[nodiscard]] bool responds_to(const std::string& selector) const override {
    return state().settings.macos_version >= 15 &&
           (selector == "setMathMode:" || selector == "setMathFloatingPointFunctions:");
  }

  Word receive(Message& message) override {
    const std::string& selector = message.selector;
    if (selector == "init") return reinterpret_cast<Word>(this);
    if (selector == "setLanguageVersion:") {
      version = message.next<Word>();
    } else if (selector == "setFastMathEnabled:") {
      safe = precise = (message.next<int>() & 0xff) == 0;
    } else if (selector == "setMathMode:" && responds_to(selector)) {
      safe = message.next<Word>() == 0;
    } else if (selector == "setMathFloatingPointFunctions:" && responds_to(selector)) {
      precise = message.next<Word>() == 1;
    } else {
      return Object::receive(message);
    }
    return 0;
  }

  Word version = 0;
  bool safe = false;
  bool precise = false;
};

struct Library final : Object {
  Word receive(Message& message) override {
    if (message.selector != "newFunctionWithName:") return Object::receive(message);
    const auto function = std::make_shared<Function>();
    function->program = program;
    function->name = next_object<String>(message)->text;
    return message.must_fail || program->find(function->name) == nullptr ? 0 : owned(function);
  }
  std::shared_ptr<Program> program;
};

Word refuse(Message& message, const std::string& reason) {
  if (auto* error = message.next<Word*>()) *error = new_error(reason);
  return 0;
}

Word new_library(Message& message) {
  const auto source = next_object<String>(message);
  const auto options = next_object<CompileOptions>(message);
  if (message.must_fail) return refuse(message, "the stand-in was told to fail this call");
  if (options->version != 0x30001 || !options->safe || !options->precise) {
    return refuse(message, "the stand-in compiles only version 3.1, without fast math");
  }
  try {
    const auto library = std::make_shared<Library>();
    // Metal may keep subnormals, which is the case that the CPU does not cover.
    library->program = std::make_shared<Program>(Language::metal, source->text, false);
    return owned(library);
  } catch (const std::runtime_error& error) {
    return refuse(message, error.what());
  }
}

Word new_pipeline(Message& message) {
  const auto pipeline = std::make_shared<Pipeline>();
  pipeline->function = next_object<Function>(message);
  return message.must_fail ? refuse(message, "the stand-in was told to fail this call")
                           : owned(pipeline);
}

Word new_buffer(Message& message) {
  const auto bytes = message.next<Word>();
  if (bytes == 0 || bytes > state().settings.memory_bytes)
    misuse("a buffer's length is out of range");
  if (message.next<Word>() != 0) misuse("the stand-in has only shared, tracked buffers");
  const auto buffer = std::make_shared<Buffer>();
  if (!message.must_fail) buffer->memory = Allocation::make(bytes);
  return buffer->memory ? owned(buffer) : 0;
}

struct Device final : Object {
  Word receive(Message& message) override {
    const std::string& selector = message.selector;
    if (selector == "name")
      return autoreleased(std::make_shared<String>(state().settings.metal_name));
    if (selector == "registryID") return 1;
    if (selector == "recommendedMaxWorkingSetSize" || selector == "maxBufferLength") {
      return state().settings.memory_bytes;
    }
    if (selector == "currentAllocatedSize") return state().allocated_bytes;
    if (selector == "newBufferWithLength:options:") return new_buffer(message);
    if (selector == "newLibraryWithSource:options:error:") return new_library(message);
    if (selector == "newComputePipelineStateWithFunction:error:") return new_pipeline(message);
    if (selector == "newCommandQueue") return message.must_fail ? 0 : owned(new_command_queue());
    return Object::receive(message);
  }
};

struct DeviceArray final : Object {
  Word receive(Message& message) override {
    if (message.selector == "count") return message.must_fail ? 0 : 1;
    if (message.selector != "objectAtIndex:") return Object::receive(message);
    if (message.next<Word>() != 0) misuse("there is one device");
    return autoreleased(std::make_shared<Device>());
  }
};

}  // namespace

std::shared_ptr<Object> new_compile_options() { return std::make_shared<CompileOptions>(); }

Word Buffer::receive(Message& message) {
  if (message.selector != "contents") return Object::receive(message);
  return message.must_fail ? 0 : reinterpret_cast<Word>(memory->data());
}

Word Pipeline::receive(Message& message) {
  const test::StandinSettings& settings = state().settings;
  if (message.selector == "threadExecutionWidth")
    return static_cast<Word>(settings.metal_simd_width);
  if (message.selector != "maxTotalThreadsPerThreadgroup") return Object::receive(message);
  return static_cast<Word>(settings.metal_group_limit);
}

// NOLINTBEGIN(readability-identifier-naming): Apple's names

STANDIN_EXPORT Word MTLCreateSystemDefaultDevice() {
  const auto held = lock();
  const bool failed = fails(__func__);
  // Only a program that has no default device asks for them all.
  const bool hidden = state().settings.failing_call == "MTLCopyAllDevices";
  return failed || hidden ? 0 : owned(std::make_shared<Device>());
}

STANDIN_EXPORT Word MTLCopyAllDevices() {
  const auto held = lock();
  return fails(__func__) ? 0 : owned(std::make_shared<DeviceArray>());
}

// NOLINTEND(readability-identifier-naming)

}  // namespace kinglet::standin::objc
