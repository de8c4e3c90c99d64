#include <kinglet/detail/file_or_bytes.hpp>

#include "src/base/byte_source.hpp"
#include "src/base/fail.hpp"

namespace kinglet::detail {

FileOrBytes::FileOrBytes(const void* start, std::size_t size, std::string_view label)
    : name(label), bytes(static_cast<const char*>(start), size), is_in_memory(true) {}

FileOrBytes::FileOrBytes(Path path) : name(path.text) {}
FileOrBytes::FileOrBytes(const FileOrBytes& other) = default;
FileOrBytes::~FileOrBytes() = default;

// Apart from byte_source.cpp, which needs zlib.
void fail_to_read(std::string_view path, std::string_view cause) {
  fail("cannot read \"{}\": {}", path, cause);
}

}  // namespace kinglet::detail
