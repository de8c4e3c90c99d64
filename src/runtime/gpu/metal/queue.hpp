#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "src/runtime/gpu/driver.hpp"
#include "src/runtime/gpu/metal/objc.hpp"

namespace kinglet::detail::metal {

struct Sequence final : GpuSequence {
  struct Launch {
    Id pipeline;
    Unsigned blocks;
    Unsigned threads;  // of each
    double work;
  };
  std::vector<Id> buffers;
  std::vector<Launch> launches;
};

// Gathers launches into command buffers of up to `most_metal_work`, and keeps a few in flight.
class Queue {
 public:
  // A commit costs as much as many launches, but the GPU sees nothing before it.
  static constexpr std::size_t launches_per_commit = 256;
  static constexpr std::size_t most_in_flight = 3;

  explicit Queue(Id device);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  void enqueue(const Sequence& sequence);
  // Waits for all work, and throws the first failure since the last call.
  void finish();

 private:
  void begin();
  void encode(const Sequence::Launch& launch);
  void commit();
  void wait_for_oldest();
  void drain();

  Object queue_;
  Object commands_;  // with its encoder, the command buffer being filled, if any
  Object encoder_;
  std::size_t launches_ = 0;
  double work_ = 0;
  std::deque<Object> in_flight_;
  std::string failure_;
};

}  // namespace kinglet::detail::metal
