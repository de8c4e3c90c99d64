#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/runtime/gpu/driver.hpp"
#include "src/runtime/gpu/queue_records.hpp"

namespace kinglet::detail {

#define KINGLET_ENUMERATOR(type, name) name,
enum class Buffer { KINGLET_GPU_BUFFERS(KINGLET_ENUMERATOR) count };
#undef KINGLET_ENUMERATOR

// The device buffers that entries take as arguments. Sizes and offsets count elements.
class BufferSet {
 public:
  explicit BufferSet(GpuDriver& driver) : driver_(driver) {}

  // Returns whether the buffer had to grow, and so has lost its contents.
  template <class Element>
  bool reserve(Buffer buffer, std::size_t count) {
    constexpr std::size_t least_bytes = 256;  // so that an unused argument is still a valid one
    const std::size_t bytes = std::max(count * sizeof(Element), least_bytes);
    if (slot(buffer).bytes >= bytes) return false;
    release(buffer);
    slot(buffer) = {driver_.allocate(bytes), bytes};
    return true;
  }

  void release(Buffer buffer) {
    slot(buffer) = {};
    ++generation_;
  }

  template <class Range>
  void upload(Buffer buffer, const Range& host, std::size_t offset = 0) {
    if (std::empty(host)) return;
    driver_.upload(*slot(buffer).memory, offset * sizeof(*std::data(host)),
                   std::as_bytes(std::span(host)));
  }

  // Reserves and uploads.
  template <class Range>
  void assign(Buffer buffer, const Range& host) {
    reserve<decltype(*std::data(host))>(buffer, std::size(host));
    upload(buffer, host);
  }

  template <class Element>
  void download(Buffer buffer, std::vector<Element>& host, std::size_t count) {
    host.resize(count);
    if (count > 0)
      driver_.download(*slot(buffer).memory, 0, std::as_writable_bytes(std::span(host)));
  }

  // Changes whenever a buffer does, which makes recorded sequences stale.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  // Gives every argument a buffer.
  void complete() {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      reserve<char>(static_cast<Buffer>(index), 1);
    }
  }

  [[nodiscard]] std::vector<GpuBuffer*> arguments() const {
    std::vector<GpuBuffer*> result;
    result.reserve(slots_.size());
    for (const Slot& each : slots_) result.push_back(each.memory.get());
    return result;
  }

 private:
  struct Slot {
    std::unique_ptr<GpuBuffer> memory;
    std::size_t bytes = 0;
  };

  Slot& slot(Buffer buffer) { return slots_[static_cast<std::size_t>(buffer)]; }

  GpuDriver& driver_;
  std::array<Slot, static_cast<std::size_t>(Buffer::count)> slots_;
  std::uint64_t generation_ = 0;
};

}  // namespace kinglet::detail
