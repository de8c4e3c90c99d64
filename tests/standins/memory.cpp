#include "tests/standins/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "tests/standins/state.hpp"

namespace kinglet::standin {
namespace {

constexpr std::size_t largest_page = 1 << 16;
constexpr std::size_t guard_bytes = 1 << 24;
constexpr std::size_t watched_bytes = 1024;
// NaN as a float and as a double, and -1 as an index.
constexpr unsigned char fill = 0xff;
// NaN too, but not the same one, so that copying `fill` into a margin shows.
constexpr unsigned char margin_pattern[4] = {0xa5, 0xa5, 0xff, 0xff};

std::size_t round_up(std::size_t bytes, std::size_t step) {
  return (bytes + step - 1) / step * step;
}

unsigned char margin_at(const unsigned char* byte) {
  return margin_pattern[reinterpret_cast<std::uintptr_t>(byte) % 4];
}

void mark(unsigned char* begin, const unsigned char* end) {
  for (; begin != end; ++begin) *begin = margin_at(begin);
}

bool marked(const unsigned char* begin, const unsigned char* end) {
  return std::all_of(begin, end,
                     [](const unsigned char& byte) { return byte == margin_at(&byte); });
}

}  // namespace

std::size_t free_bytes() {
  const std::size_t total = state().settings.memory_bytes;
  return total - std::min(total, state().allocated_bytes);
}

std::shared_ptr<Allocation> Allocation::make(std::size_t bytes) {
  return bytes <= free_bytes() ? std::make_shared<Allocation>(bytes) : nullptr;
}

Allocation::Allocation(std::size_t bytes)
    : size_(bytes),
      page_bytes_(round_up(round_up(bytes, alignment) + watched_bytes, largest_page)) {
  void* mapping =
      mmap(nullptr, page_bytes_ + 2 * guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) misuse("the host has no room for a device buffer");
  pages_ = static_cast<unsigned char*>(mapping) + guard_bytes;
  if (mprotect(pages_, page_bytes_, PROT_READ | PROT_WRITE) != 0) misuse("mprotect failed");
  data_ = pages_ + page_bytes_ - round_up(bytes, alignment);
  mark(data_ - watched_bytes, data_);
  std::memset(data_, fill, bytes);
  mark(data_ + bytes, pages_ + page_bytes_);
  state().allocated_bytes += bytes;
  ++state().counters.allocations;
}

Allocation::~Allocation() {
  munmap(pages_ - guard_bytes, page_bytes_ + 2 * guard_bytes);
  state().allocated_bytes -= size_;
}

bool Allocation::holds(const void* start, std::size_t bytes) const {
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(data_);
  return offset <= size_ && bytes <= size_ - offset;
}

bool Allocation::margins_intact() const {
  return marked(data_ - watched_bytes, data_) && marked(data_ + size_, pages_ + page_bytes_);
}

}  // namespace kinglet::standin
