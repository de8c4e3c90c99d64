#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>

namespace kinglet::detail {

// Converts to UTF-8 from any encoding that iconv knows.
class TextDecoder {
 public:
  explicit TextDecoder(const std::string& encoding);

  // Moves whole characters from `bytes` to `text`. Returns false at bytes that are no character.
  bool decode(std::string_view& bytes, bool is_last, std::string& text);

 private:
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> iconv_{nullptr, iconv_close};
};

// UTF-8 in its composed form (NFC), with full-width ASCII made narrow. Text that is not valid
// UTF-8 is taken as Windows-1252.
std::string normalized(std::string_view text);

// The same without % and the signs of currencies.
std::string without_units(std::string_view text);

}  // namespace kinglet::detail
