#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kinglet::detail::csv {

struct Encoding {
  std::size_t unit = 1;  // in bytes: 2 for UTF-16, 4 for UTF-32
  bool is_big_endian = false;
};

// From the byte order mark, or else from where the zero bytes are.
Encoding encoding_of(std::string_view head);

// Appends UTF-16 or UTF-32 to `text` as UTF-8. Returns the bytes used, which are whole characters.
std::size_t decode(std::string_view bytes, Encoding encoding, std::string& text);

// Text that is not valid UTF-8 is taken as Windows-1252.
std::string as_utf8(std::string_view text);

// Joins a letter and a combining accent, as macOS writes them, where Latin-1 has one character for
// both, and makes full-width ASCII narrow.
std::string composed(std::string_view utf8);

}  // namespace kinglet::detail::csv
