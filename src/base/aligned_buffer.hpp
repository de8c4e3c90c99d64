#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace kinglet::detail {

// A whole cache line on x86 and on Apple's processors, so that no two buffers share one.
inline constexpr std::size_t buffer_alignment = 128;

template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class Other>
  explicit AlignedAllocator(const AlignedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{buffer_alignment}));
  }
  void deallocate(T* memory, std::size_t /*count*/) {
    ::operator delete(memory, std::align_val_t{buffer_alignment});
  }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using AlignedBuffer = std::vector<T, AlignedAllocator<T>>;

}  // namespace kinglet::detail
