#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <kinglet/detail/file_or_bytes.hpp>
#include <span>
#include <string>
#include <system_error>

#include "src/base/fail.hpp"
#include "src/base/system_file.hpp"

namespace kinglet::detail {

// Any part of a file, of a pipe or of the caller's memory. (A ByteSource reads only in order, and
// would take a header whose length ends in 0x8b1f for gzip.)
class FileBytes {
 public:
  explicit FileBytes(const FileOrBytes& source) : memory_(source.bytes), size_(memory_.size()) {
    if (source.is_in_memory) return;
    if (source.name.find('\0') != std::string::npos) {
      fail("a string is taken as a path; pass a file's contents as a std::span or a std::vector");
    }
    file_.number = open_to_read(source.name);
    struct stat status{};
    if (file_.number < 0 || fstat(file_.number, &status) != 0) fail_with_errno();
    if (S_ISDIR(status.st_mode)) fail("it is a folder, not a file");
    is_pipe_ = !S_ISREG(status.st_mode);
    if (!is_pipe_) size_ = static_cast<std::uint64_t>(status.st_size);
  }

  // How many bytes there are, as far as is known. A pipe is first read on, up to `wanted`.
  std::uint64_t available(std::uint64_t wanted) {
    while (is_pipe_ && size_ < wanted) {
      arrived_.resize(size_ + std::min<std::uint64_t>(wanted - size_, 1 << 16));
      const ssize_t count = read_next(file_.number, std::span(arrived_).subspan(size_));
      if (count < 0 && errno != EINTR) fail_with_errno();
      if (count > 0) size_ += static_cast<std::uint64_t>(count);
      memory_ = arrived_;
      if (count == 0) break;
    }
    return size_;
  }

  // The bytes must be available.
  void read(std::uint64_t offset, std::span<char> out) const {
    if (file_.number < 0 || is_pipe_) {
      std::ranges::copy(memory_.subspan(offset, out.size()), out.begin());
      return;
    }
    constexpr std::size_t most = std::size_t{1} << 30;  // macOS refuses 2 GiB at once
    while (!out.empty()) {
      const ssize_t count =
          read_at(file_.number, static_cast<off_t>(offset), out.first(std::min(out.size(), most)));
      if (count == 0) fail("it shrank while it was being read");
      if (count < 0 && errno != EINTR) fail_with_errno();
      if (count < 0) continue;
      out = out.subspan(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
  }

 private:
  struct Descriptor {
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() {
      if (number >= 0) close(number);
    }
    int number = -1;
  };

  [[noreturn]] static void fail_with_errno() { fail("{}", std::generic_category().message(errno)); }

  Descriptor file_;
  bool is_pipe_ = false;
  std::string arrived_;
  std::span<const char> memory_;
  std::uint64_t size_;
};

}  // namespace kinglet::detail
