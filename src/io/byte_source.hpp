#pragma once

#include <cstddef>
#include <cstdint>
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

  // The number of bytes left, where that is known without reading them.
  [[nodiscard]] virtual std::optional<std::uint64_t> remaining() const = 0;
};

// Opens a file or a pipe. Gzip is told by the first bytes, whatever the name, and decompressed.
std::unique_ptr<ByteSource> open_byte_source(const std::string& path);

// Throws the Error that every reader gives for a file that it cannot use.
[[noreturn]] void fail_to_read(std::string_view path, std::string_view cause);

}  // namespace kinglet::detail
