#include <memory>
#include <vector>

#include "src/base/fail.hpp"
#include "src/runtime/gpu/check_copy.hpp"
#include "src/runtime/gpu/compile_cache.hpp"
#include "src/runtime/gpu/cuda/context.hpp"
#include "src/runtime/gpu/cuda/nvrtc.hpp"
#include "src/runtime/gpu/driver.hpp"

namespace kinglet::detail {
namespace cuda {
namespace {

// Destroys one of CUDA's objects, once the work on `stream`, if any, is done with it.
template <class Value>
class Owned {
 public:
  Owned(const Context& context, const Function<Value>& destroy, Handle stream = nullptr)
      : context_(context), destroy_(destroy), stream_(stream) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (value == Value{}) return;
    if (stream_ != nullptr) context_.try_call(context_.api().wait_for_stream, stream_);
    context_.try_call(destroy_, value);
  }

  Value value{};

 private:
  const Context& context_;
  const Function<Value>& destroy_;
  Handle stream_;
};

struct Buffer final : GpuBuffer, Owned<Address> {
  using Owned::Owned;
  std::size_t bytes = 0;
};
struct Module final : GpuProgram, Owned<Handle> {
  using Owned::Owned;
};
struct GraphInstance final : GpuSequence, Owned<Handle> {
  using Owned::Owned;
};

class Driver final : public GpuDriver {
 public:
  Driver() {
    static_cast<void>(nvrtc_.target_for(context_.architecture()));  // refuses too old a GPU
    context_.call(api_.create_stream, &stream_.value, non_blocking_stream);
  }

  [[nodiscard]] std::string device_name() const override { return context_.device_name(); }

  [[nodiscard]] std::size_t available_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    context_.call(api_.memory_info, &free, &total);
    return free - free / 16;  // modules, graphs and rounding to pages need some
  }

  std::unique_ptr<GpuBuffer> allocate(std::size_t bytes) override {
    auto buffer = std::make_unique<Buffer>(context_, api_.free, stream_.value);
    const Status status = context_.status_of(api_.allocate, &buffer->value, bytes);
    if (status == out_of_memory) {
      fail("CUDA: out of memory: {} could not give {} bytes, with about {} free",
           api_.allocate.symbol, bytes, available_bytes());
    }
    context_.check(api_.allocate.symbol, status);
    buffer->bytes = bytes;
    return buffer;
  }

  void upload(GpuBuffer& buffer, std::size_t offset, std::span<const std::byte> host) override {
    const Address to = address_in(buffer, offset, host.size());
    copy(api_.upload, to, host.data(), host.size());
  }

  void download(GpuBuffer& buffer, std::size_t offset, std::span<std::byte> host) override {
    const Address from = address_in(buffer, offset, host.size());
    // Waiting first leaves `host` as it was if a launch has failed.
    context_.call(api_.wait_for_stream, stream_.value);
    copy(api_.download, host.data(), from, host.size());
  }

  // A module dies with its context, so what the process keeps is the machine code.
  std::shared_ptr<GpuProgram> compile(const std::string& source) override {
    const int architecture = context_.architecture();
    const auto image = compile_once<std::string>(fmt::format("{} {}", architecture, source), [&] {
      const Compilation compiled = nvrtc_.compile(source, architecture);
      return std::make_shared<std::string>(compiled.cubin.empty() ? compiled.ptx : compiled.cubin);
    });
    auto program = std::make_shared<Module>(context_, api_.unload_module, stream_.value);
    context_.call(api_.load_module, &program->value, image->c_str());
    return program;
  }

  std::unique_ptr<GpuSequence> record(GpuProgram& program, std::span<const Dispatch> dispatches,
                                      std::span<GpuBuffer* const> arguments) override {
    std::vector<void*> pointers;
    for (GpuBuffer* buffer : arguments) pointers.push_back(&static_cast<Buffer*>(buffer)->value);

    Owned<Handle> graph(context_, api_.destroy_graph);
    context_.call(api_.create_graph, &graph.value, 0U);
    Handle last = nullptr;
    for (const Dispatch& dispatch : dispatches) {
      KernelNode node;
      node.function = function_in(static_cast<Module&>(program), dispatch.entry);
      node.grid[0] = static_cast<unsigned>(dispatch.blocks);
      node.block[0] = static_cast<unsigned>(dispatch.block_warps * warp_size);
      node.arguments = pointers.data();
      Handle previous = last;
      const bool first = previous == nullptr;
      context_.call(api_.add_kernel_node, &last, graph.value, first ? nullptr : &previous,
                    first ? 0U : 1U, &node);
    }
    auto sequence = std::make_unique<GraphInstance>(context_, api_.destroy_instance, stream_.value);
    context_.call(api_.instantiate_graph, &sequence->value, graph.value, 0U);
    return sequence;
  }

  void enqueue(GpuSequence& sequence) override {
    context_.call(api_.launch_graph, static_cast<GraphInstance&>(sequence).value, stream_.value);
  }

 private:
  // Even after a failure, no copy may stay queued: it would touch the host's memory later.
  template <class Callee, class To, class From>
  void copy(const Callee& function, To to, From from, std::size_t bytes) const {
    try {
      if (bytes > 0) context_.call(function, to, from, bytes, stream_.value);
      context_.call(api_.wait_for_stream, stream_.value);
    } catch (const Error&) {
      context_.try_call(api_.wait_for_stream, stream_.value);
      throw;
    }
  }

  static Address address_in(GpuBuffer& buffer, std::size_t offset, std::size_t bytes) {
    const auto& ours = static_cast<Buffer&>(buffer);
    check_copy(offset, bytes, ours.bytes);
    return ours.value + offset;
  }

  [[nodiscard]] Handle function_in(const Module& program, const std::string& entry) const {
    Handle function = nullptr;
    context_.check(fmt::format("{} for {}", api_.get_function.symbol, entry).c_str(),
                   context_.status_of(api_.get_function, &function, program.value, entry.c_str()));
    return function;
  }

  Context context_;
  const Api& api_ = context_.api();
  // A driver cannot load the output of a later major version.
  Nvrtc nvrtc_{context_.major_version()};
  Owned<Handle> stream_{context_, api_.destroy_stream};
};

}  // namespace
}  // namespace cuda

std::unique_ptr<GpuDriver> open_cuda() { return std::make_unique<cuda::Driver>(); }

}  // namespace kinglet::detail
