#include <algorithm>
#include <memory>

#include "src/base/fail.hpp"
#include "src/runtime/gpu/check_copy.hpp"
#include "src/runtime/gpu/compile_cache.hpp"
#include "src/runtime/gpu/driver.hpp"
#include "src/runtime/gpu/metal/library.hpp"
#include "src/runtime/gpu/metal/objc.hpp"
#include "src/runtime/gpu/metal/queue.hpp"

namespace kinglet::detail {
namespace metal {
namespace {

constexpr Unsigned shared_storage = 0;
constexpr std::size_t most_buffers = 31;

// NSOperatingSystemVersion
struct SystemVersion {
  Integer major;
  Integer minor = 0;
  Integer patch = 0;
};

Object first_device() {
  const AutoreleasePool pool;
  Id process = send<Id>(runtime().class_named("NSProcessInfo"), "processInfo");
  if (!send<bool>(process, "isOperatingSystemAtLeastVersion:", SystemVersion{14})) {
    fail("Metal: Kinglet's kernels need macOS 14 or later");
  }
  if (Object device{runtime().default_device()}) return device;
  // A process with no display may have no default.
  const Object all(runtime().all_devices());
  if (send<Unsigned>(all.get(), "count") == 0) fail("Metal: MTLCopyAllDevices found no GPU");
  return retained(send<Id>(all.get(), "objectAtIndex:", Unsigned{0}));
}

// A command buffer retains what it uses, so this may go while work is in flight.
struct Buffer final : GpuBuffer {
  Object object;
  std::span<std::byte> contents;
};

class Driver final : public GpuDriver {
 public:
  [[nodiscard]] std::string device_name() const override {
    const AutoreleasePool pool;
    return text_of(send<Id>(device_.get(), "name"));
  }

  // Only a pipeline tells the width of its SIMD groups. Intel's compiler picks one for each kernel,
  // so there a trial proves nothing.
  void check_suitable() override {
    if (const std::string name = device_name(); name.starts_with("Intel")) {
      fail("Metal: {} has no fixed width of SIMD groups, and Kinglet needs {}", name, warp_size);
    }
    const auto trial = compile(
        "#include <metal_stdlib>\n"
        "kernel void trial(device float* data [[buffer(0)]]) { data[0] = 0; }\n");
    static_cast<Library&>(*trial).pipeline("trial", Unsigned{warps_per_block} * warp_size);
  }

  [[nodiscard]] std::size_t available_bytes() const override {
    const auto budget = send<Unsigned>(device_.get(), "recommendedMaxWorkingSetSize");
    const auto used = send<Unsigned>(device_.get(), "currentAllocatedSize");
    return std::min(budget - std::min(used, budget), longest_buffer());
  }

  std::unique_ptr<GpuBuffer> allocate(std::size_t bytes) override {
    const AutoreleasePool pool;
    auto buffer = std::make_unique<Buffer>();
    if (bytes <= longest_buffer()) {
      buffer->object.reset(
          send<Id>(device_.get(), "newBufferWithLength:options:", Unsigned{bytes}, shared_storage));
    }
    void* contents = send<void*>(buffer->object.get(), "contents");  // nil answers with null
    if (contents == nullptr) {
      fail("Metal: out of memory: newBufferWithLength could not give {} bytes, with about {} free",
           bytes, available_bytes());
    }
    buffer->contents = {static_cast<std::byte*>(contents), bytes};
    return buffer;
  }

  void upload(GpuBuffer& buffer, std::size_t offset, std::span<const std::byte> host) override {
    std::copy(host.begin(), host.end(), when_idle(buffer, offset, host.size()));
  }

  void download(GpuBuffer& buffer, std::size_t offset, std::span<std::byte> host) override {
    std::copy_n(when_idle(buffer, offset, host.size()), host.size(), host.begin());
  }

  std::shared_ptr<GpuProgram> compile(const std::string& source) override {
    // The default device of a Mac with two GPUs can change.
    const auto device = send<Unsigned>(device_.get(), "registryID");
    return compile_once<Library>(fmt::format("{} {}", device, source),
                                 [&] { return std::make_shared<Library>(device_.get(), source); });
  }

  std::unique_ptr<GpuSequence> record(GpuProgram& program, std::span<const Dispatch> dispatches,
                                      std::span<GpuBuffer* const> arguments) override {
    if (arguments.size() > most_buffers) {
      fail("Metal: a kernel can take {} buffers, not {}", most_buffers, arguments.size());
    }
    auto sequence = std::make_unique<Sequence>();
    for (GpuBuffer* buffer : arguments) {
      sequence->buffers.push_back(static_cast<Buffer*>(buffer)->object.get());
    }
    for (const Dispatch& dispatch : dispatches) {
      // Metal answers misuse by ending the process.
      if (dispatch.blocks < 1) fail("Metal: {} has {} blocks", dispatch.entry, dispatch.blocks);
      const Unsigned threads = static_cast<Unsigned>(dispatch.block_warps) * warp_size;
      sequence->launches.push_back(
          {static_cast<Library&>(program).pipeline(dispatch.entry, threads),
           static_cast<Unsigned>(dispatch.blocks), threads, dispatch.work});
    }
    return sequence;
  }

  void enqueue(GpuSequence& sequence) override { queue_.enqueue(static_cast<Sequence&>(sequence)); }

 private:
  [[nodiscard]] Unsigned longest_buffer() const {
    return send<Unsigned>(device_.get(), "maxBufferLength");
  }

  std::byte* when_idle(GpuBuffer& buffer, std::size_t offset, std::size_t bytes) {
    const std::span<std::byte> contents = static_cast<Buffer&>(buffer).contents;
    check_copy(offset, bytes, contents.size());
    queue_.finish();
    return contents.data() + offset;
  }

  Object device_ = first_device();
  Queue queue_{device_.get()};
};

}  // namespace
}  // namespace metal

std::unique_ptr<GpuDriver> open_metal() { return std::make_unique<metal::Driver>(); }

}  // namespace kinglet::detail
