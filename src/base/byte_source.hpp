#pragma once

#include <cstddef>
#include <cstdint>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/file_limits.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kinglet::detail {

// The contents of a file, read once from start to end.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills `bytes` and returns their number, which is smaller only at the end of the contents.
  // The end of compressed contents is reported only after their checksum has been verified.
  virtual std::size_t read(std::span<unsigned char> bytes) = 0;

  // The number of bytes left, once that is known for certain.
  [[nodiscard]] virtual std::optional<std::uint64_t> remaining() const = 0;

  // A header claims that this many bytes are left. If that is over a limit, read() throws early.
  virtual void expect(std::uint64_t /*bytes*/) {}
};

// Opens a file, a pipe or the caller's memory, as it is.
std::unique_ptr<ByteSource> open_raw_source(const FileOrBytes& file);

// The same, but gzip is told by the first bytes, whatever the name, and decompressed.
std::unique_ptr<ByteSource> open_byte_source(const FileOrBytes& file, const FileLimits& limits);

// Fills `head` as far as there are bytes, and returns a source that still starts with them.
std::unique_ptr<ByteSource> peek(std::unique_ptr<ByteSource> source, std::string& head);

// Throws the Error that every reader gives for a file that it cannot use.
[[noreturn]] void fail_to_read(std::string_view path, std::string_view cause);

// For the start of a file that a reader does not know: throws if it is of another known format.
void refuse_other_formats(std::string_view path, std::string_view head);

inline std::span<unsigned char> as_unsigned(std::span<char> text) {
  return {reinterpret_cast<unsigned char*>(text.data()), text.size()};
}

}  // namespace kinglet::detail
