#pragma once

// Protobuf's encoding, read from a file a few pages at a time.

#include <algorithm>
#include <cstdint>
#include <string>

#include "src/base/fail.hpp"
#include "src/formats/safetensors/file_bytes.hpp"

namespace kinglet::detail::onnx_graph {

[[noreturn]] inline void fail_to_parse() { fail("it is cut short, corrupt or no ONNX file"); }

struct ByteRun {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const { return offset + size; }
};

enum class WireType : std::uint8_t { varint = 0, fixed64 = 1, sized = 2, fixed32 = 5 };

class WireReader {
 public:
  explicit WireReader(FileBytes& file) : file_(file) {}

  std::uint64_t position = 0;

  bool has_byte() { return file_.available(position + 1) > position; }

  unsigned char byte() {
    if (position < window_start_ || position - window_start_ >= window_.size()) {
      constexpr std::uint64_t window_size = 1 << 14;
      if (!has_byte()) fail_to_parse();
      window_start_ = position;
      window_.resize(std::min(file_.available(position + window_size) - position, window_size));
      file_.read(position, window_);
    }
    return static_cast<unsigned char>(window_[position++ - window_start_]);
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 127) << shift;
      if (next < 128) return value;
    }
    fail_to_parse();
  }

  // Passes over a field's value, which must be there in full before `end`.
  ByteRun skip(WireType type, std::uint64_t end) {
    ByteRun run{position, type == WireType::fixed32 ? 4U : 8U};
    if (type == WireType::varint || type == WireType::sized) {
      const std::uint64_t number = varint();
      run = type == WireType::sized ? ByteRun{position, number}
                                    : ByteRun{run.offset, position - run.offset};
    } else if (type != WireType::fixed32 && type != WireType::fixed64) {
      fail_to_parse();
    }
    if (run.offset > end || run.size > end - run.offset || file_.available(run.end()) < run.end()) {
      fail_to_parse();
    }
    position = run.end();
    return run;
  }

 private:
  FileBytes& file_;
  std::string window_;
  std::uint64_t window_start_ = 0;
};

}  // namespace kinglet::detail::onnx_graph
