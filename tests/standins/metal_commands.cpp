// Command queues, buffers and encoders.

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "tests/standins/launch.hpp"
#include "tests/standins/metal.hpp"

namespace kinglet::standin::objc {
namespace {

enum Status : Word { not_enqueued = 0, committed = 2, completed = 4, failed = 5 };

struct Work {
  std::vector<Launch> launches;
  bool encoding = false;
  Status status = not_enqueued;
  std::string fault;
};

// Work runs only when it is waited for, so a missing wait gives wrong results.
using Pending = std::deque<std::shared_ptr<Work>>;

struct Encoder final : Object {
  struct Size {
    Word width, height, depth;
  };
  struct Binding {
    std::shared_ptr<Allocation> memory;
    Word offset = 0;
  };

  ~Encoder() override {
    if (!ended) misuse("an encoder was released without endEncoding");
  }

  Word receive(Message& message) override {
    if (ended) misuse(message.selector + " came after endEncoding");
    if (message.selector == "setComputePipelineState:") {
      pipeline = next_object<Pipeline>(message);
    } else if (message.selector == "setBuffer:offset:atIndex:") {
      bind(message);
    } else if (message.selector == "dispatchThreadgroups:threadsPerThreadgroup:") {
      const auto grid = message.next<Size>();
      dispatch(grid, message.next<Size>());
    } else if (message.selector == "endEncoding") {
      ended = true;
      work->encoding = false;
    } else {
      return Object::receive(message);
    }
    return 0;
  }

  void bind(Message& message) {
    const Binding binding{next_object<Buffer>(message)->memory, message.next<Word>()};
    const auto index = message.next<Word>();
    if (index >= bindings.size()) misuse("a buffer index is above 30");
    if (binding.offset % 4 != 0) misuse("a buffer offset is not aligned");
    if (binding.offset >= binding.memory->size()) misuse("a buffer offset is beyond its end");
    bindings[index] = binding;
  }

  void dispatch(Size grid, Size group) {
    if (!pipeline) misuse("a dispatch has no pipeline");
    if (grid.width == 0 || grid.width >> 32 != 0) misuse("a grid has 1 to 2^32 - 1 groups");
    if (group.width == 0 || group.width > static_cast<Word>(state().settings.metal_group_limit)) {
      misuse("too many threads in a group");
    }
    if (group.width % lanes != 0 || grid.height != 1 || grid.depth != 1 || group.height != 1 ||
        group.depth != 1) {
      misuse("the stand-in runs whole SIMD groups, in one dimension");
    }
    Launch& launch = work->launches.emplace_back();
    launch.program = pipeline->function->program;
    launch.entry = pipeline->function->name;
    launch.blocks = static_cast<unsigned>(grid.width);
    launch.block_size = static_cast<unsigned>(group.width);
    for (const std::size_t slot : launch.program->find(launch.entry)->slots) {
      const Binding& binding = bindings[slot];
      if (!binding.memory) misuse(launch.entry + " has no buffer " + std::to_string(slot));
      launch.arguments[launch.buffers.size()] = binding.memory->data() + binding.offset;
      launch.buffers.push_back(binding.memory);
    }
  }

  std::shared_ptr<Work> work;
  std::shared_ptr<Pipeline> pipeline;
  std::array<Binding, 31> bindings;
  bool ended = false;
};

struct CommandBuffer final : Object {
  Word receive(Message& message) override {
    if (message.selector == "status") return work->status;
    if (message.selector == "error") return work->status == failed ? new_error(work->fault) : 0;
    if (message.selector == "waitUntilCompleted") return wait();
    if (work->encoding || work->status != not_enqueued) {
      misuse(message.selector + " came with an encoder open, or after commit");
    }
    if (message.selector == "commit") return commit(message.must_fail);
    if (message.selector != "computeCommandEncoder") return Object::receive(message);
    if (message.must_fail) return 0;
    const auto encoder = std::make_shared<Encoder>();
    encoder->work = work;
    work->encoding = true;
    return autoreleased(encoder);
  }

  Word commit(bool must_fail) {
    if (must_fail) work->fault = "the stand-in was told to fail this commit";
    work->status = committed;
    pending->push_back(work);
    test::StandinCounters& counters = state().counters;
    ++counters.submissions;
    counters.most_in_flight = std::max(counters.most_in_flight, pending->size());
    return 0;
  }

  Word wait() {
    if (work->status == not_enqueued) misuse("a wait for an uncommitted buffer never ends");
    ++state().counters.waits;
    for (; work->status == committed; pending->pop_front()) {
      Work& oldest = *pending->front();
      for (const Launch& launch : std::exchange(oldest.launches, {})) {
        if (oldest.fault.empty()) oldest.fault = run(launch);
      }
      oldest.status = oldest.fault.empty() ? completed : failed;
    }
    return 0;
  }

  std::shared_ptr<Pending> pending;
  std::shared_ptr<Work> work = std::make_shared<Work>();
};

struct CommandQueue final : Object {
  Word receive(Message& message) override {
    if (message.selector != "commandBuffer") return Object::receive(message);
    if (pending->size() >= 64) misuse("a queue holds 64 unfinished command buffers");
    if (message.must_fail) return 0;
    const auto buffer = std::make_shared<CommandBuffer>();
    buffer->pending = pending;
    return autoreleased(buffer);
  }
  std::shared_ptr<Pending> pending = std::make_shared<Pending>();
};

}  // namespace

std::shared_ptr<Object> new_command_queue() { return std::make_shared<CommandQueue>(); }

}  // namespace kinglet::standin::objc
