#include "src/runtime/gpu/metal/queue.hpp"

#include <utility>

#include "src/base/fail.hpp"

namespace kinglet::detail::metal {
namespace {

constexpr Unsigned completed_status = 4;

// MTLSize
struct Size {
  Unsigned width;
  Unsigned height = 1;
  Unsigned depth = 1;
};

}  // namespace

Queue::Queue(Id device) {
  const AutoreleasePool pool;
  queue_.reset(send<Id>(device, "newCommandQueue"));
  if (!queue_) fail("Metal: newCommandQueue failed");
}

Queue::~Queue() { drain(); }

void Queue::enqueue(const Sequence& sequence) {
  const AutoreleasePool pool;
  bool is_bound = false;
  for (const Sequence::Launch& launch : sequence.launches) {
    if (commands_ && work_ + launch.work > most_metal_work) commit();
    if (!commands_) {
      begin();
      is_bound = false;  // a new encoder has no buffers
    }
    for (Unsigned index = 0; !is_bound && index < sequence.buffers.size(); ++index) {
      send(encoder_.get(), "setBuffer:offset:atIndex:", sequence.buffers[index], Unsigned{0},
           index);
    }
    is_bound = true;
    encode(launch);
  }
  if (launches_ >= launches_per_commit) commit();
}

void Queue::finish() {
  drain();
  if (!failure_.empty()) fail("Metal: a command buffer failed: {}", std::exchange(failure_, {}));
}

void Queue::begin() {
  Object commands = retained(send<Id>(queue_.get(), "commandBuffer"));
  if (!commands) fail("Metal: commandBuffer failed");
  encoder_ = retained(send<Id>(commands.get(), "computeCommandEncoder"));
  if (!encoder_) fail("Metal: computeCommandEncoder failed");
  commands_ = std::move(commands);
}

// Each launch sees what the last one wrote: the encoder is serial, and Metal tracks the buffers
// from one command buffer to the next.
void Queue::encode(const Sequence::Launch& launch) {
  send(encoder_.get(), "setComputePipelineState:", launch.pipeline);
  send(encoder_.get(), "dispatchThreadgroups:threadsPerThreadgroup:", Size{launch.blocks},
       Size{launch.threads});
  ++launches_;
  work_ += launch.work;
}

void Queue::commit() {
  if (in_flight_.size() == most_in_flight) wait_for_oldest();
  send(encoder_.get(), "endEncoding");
  encoder_.reset();
  send(commands_.get(), "commit");
  in_flight_.push_back(std::move(commands_));
  launches_ = 0;
  work_ = 0;
}

void Queue::wait_for_oldest() {
  const Object oldest = std::move(in_flight_.front());
  in_flight_.pop_front();
  send(oldest.get(), "waitUntilCompleted");
  if (send<Unsigned>(oldest.get(), "status") != completed_status && failure_.empty()) {
    failure_ = fmt::format("\"{}\"", description_of(send<Id>(oldest.get(), "error")));
  }
}

void Queue::drain() {
  const AutoreleasePool pool;
  if (commands_) commit();
  while (!in_flight_.empty()) wait_for_oldest();
}

}  // namespace kinglet::detail::metal
