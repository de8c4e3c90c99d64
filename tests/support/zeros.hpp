#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <span>

namespace kinglet::test {

// On Linux, only the pages that are written take memory.
class Zeros {
 public:
  explicit Zeros(std::size_t count) : bytes_(count * sizeof(float)) {
    void* const start = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
#if defined(MADV_HUGEPAGE)
    madvise(start, bytes_, MADV_HUGEPAGE);  // only for speed
#endif
    values = {static_cast<float*>(start), count};
  }
  Zeros(const Zeros&) = delete;
  Zeros& operator=(const Zeros&) = delete;
  ~Zeros() { munmap(values.data(), bytes_); }

  std::span<float> values;

 private:
  std::size_t bytes_;
};

}  // namespace kinglet::test
