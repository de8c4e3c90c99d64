// Device memory, and the streams that copy it.

#include <cstdint>
#include <cstring>
#include <iterator>
#include <utility>

#include "tests/standins/cuda.hpp"

namespace kinglet::standin::cuda {
namespace {

// A device address is the host's with its top bit set, so that the host cannot use it.
unsigned long long address_of(const Allocation& allocation) {
  return reinterpret_cast<std::uintptr_t>(allocation.data()) | (1ULL << 63);
}

}  // namespace

std::shared_ptr<Allocation> allocation_at(unsigned long long address, std::size_t bytes) {
  const auto after = context().allocations.upper_bound(address);
  require(after != context().allocations.begin(), invalid_value, "not a device address");
  const auto& [start, allocation] = *std::prev(after);
  require(address - start < allocation->size() && bytes <= allocation->size() - (address - start),
          invalid_value, "it goes beyond its allocation");
  return allocation;
}

unsigned char* host_pointer(unsigned long long address, std::size_t bytes) {
  const auto allocation = allocation_at(address, bytes);
  return allocation->data() + (address - address_of(*allocation));
}

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names

STANDIN_EXPORT int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return api(__func__, Needs::context, [&] {
    *free = free_bytes();
    *total = state().settings.memory_bytes;
  });
}

STANDIN_EXPORT int cuMemAlloc_v2(unsigned long long* address, std::size_t bytes) {
  return api(__func__, Needs::context, [&] {
    require(bytes > 0, invalid_value, "the size is 0");
    const auto allocation = Allocation::make(bytes);
    require(allocation != nullptr, out_of_memory, "out of memory");
    *address = address_of(*allocation);
    context().allocations[*address] = allocation;
    ++state().live_objects;
  });
}

STANDIN_EXPORT int cuMemFree_v2(unsigned long long address) {
  return api(__func__, Needs::context, [&] {
    require(context().allocations.erase(address) == 1, invalid_value, "not an allocation");
    --state().live_objects;
  });
}

STANDIN_EXPORT int cuStreamCreate(void** stream, unsigned flags) {
  return api(__func__, Needs::context, [&] {
    require(flags <= 1, invalid_value, "unknown flags");
    *stream = add(std::make_shared<Stream>());
  });
}

STANDIN_EXPORT int cuStreamDestroy_v2(void* stream) {
  return api(__func__, Needs::context, [&] { destroy<Stream>(stream); });
}

STANDIN_EXPORT int cuStreamSynchronize(void* handle) {
  const int result = api(__func__, Needs::context, [&] {
    auto& stream = get<Stream>(handle);
    ++state().counters.waits;
    stream.submissions = 0;
    try {
      for (const auto& work : std::exchange(stream.work, {})) work();
    } catch (const Refusal& refusal) {
      context().fault = refusal.reason;
      throw Refusal{launch_failed, refusal.reason};
    }
  });
  // After a failed wait, the host's side of a copy may be gone.
  if (result != success) {
    const auto held = lock();
    if (context().objects.contains(handle)) get<Stream>(handle).work.clear();
  }
  return result;
}

STANDIN_EXPORT int cuMemcpyHtoDAsync_v2(unsigned long long to, const void* from, std::size_t bytes,
                                        void* stream) {
  return api(__func__, Needs::context, [&] {
    allocation_at(to, bytes);
    get<Stream>(stream).work.emplace_back(
        [=] { std::memcpy(host_pointer(to, bytes), from, bytes); });
    state().counters.bytes_up += bytes;
  });
}

STANDIN_EXPORT int cuMemcpyDtoHAsync_v2(void* to, unsigned long long from, std::size_t bytes,
                                        void* stream) {
  return api(__func__, Needs::context, [&] {
    allocation_at(from, bytes);
    get<Stream>(stream).work.emplace_back(
        [=] { std::memcpy(to, host_pointer(from, bytes), bytes); });
    state().counters.bytes_down += bytes;
  });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace kinglet::standin::cuda
