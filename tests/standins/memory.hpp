#pragma once

#include <cstddef>
#include <memory>

namespace kinglet::standin {

// A device buffer, full of NaN, in a mapping of its own. It ends as near an unmapped stretch as its
// alignment allows, and the rest of its pages are watched for writes.
class Allocation {
 public:
  static constexpr std::size_t alignment = 256;

  // Null if the device is full.
  static std::shared_ptr<Allocation> make(std::size_t bytes);

  explicit Allocation(std::size_t bytes);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] unsigned char* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool holds(const void* start, std::size_t bytes) const;
  [[nodiscard]] bool margins_intact() const;

 private:
  std::size_t size_;
  std::size_t page_bytes_;
  unsigned char* pages_;
  unsigned char* data_;
};

std::size_t free_bytes();

}  // namespace kinglet::standin
