#include "src/base/encoding.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"

namespace kinglet::detail {
namespace {

// Each byte is converted once, since opening a converter takes far longer than reading a cell.
std::string from_windows_1252(std::string_view text) {
  static const auto characters = [] {
    std::array<std::string, 256> table;
    TextDecoder windows("WINDOWS-1252");
    TextDecoder latin("ISO-8859-1");  // for the five bytes that Windows leaves unused
    for (std::size_t code = 0; code < table.size(); ++code) {
      const char byte = static_cast<char>(code);
      std::string_view bytes(&byte, 1);
      if (!windows.decode(bytes, true, table[code])) latin.decode(bytes, true, table[code]);
    }
    return table;
  }();
  std::string result;
  for (const char byte : text) result += characters[static_cast<unsigned char>(byte)];
  return result;
}

std::string composed(std::string_view text, utf8proc_custom_func replace) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto size =
      utf8proc_map_custom(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                          &bytes, UTF8PROC_COMPOSE, replace, nullptr);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (size == UTF8PROC_ERROR_INVALIDUTF8) return composed(from_windows_1252(text), replace);
  if (size < 0) throw std::bad_alloc();
  return {bytes, bytes + size};
}

}  // namespace

TextDecoder::TextDecoder(const std::string& encoding) {
  auto* const opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail("this system's iconv has no encoding {}; `iconv -l` lists the names for .format.encoding",
         in_quotes(encoding));
  }
  iconv_.reset(opened);
}

bool TextDecoder::decode(std::string_view& bytes, bool is_last, std::string& text) {
  char* in = const_cast<char*>(bytes.data());  // iconv only reads it
  std::size_t left = bytes.size();
  int error = E2BIG;
  while (error == E2BIG) {
    std::size_t room = 3 * left + 64;
    text.resize(text.size() + room);
    char* out = text.data() + text.size() - room;
    error = iconv(iconv_.get(), &in, &left, &out, &room) == SIZE_MAX ? errno : 0;
    // Some converters hold a letter back, in case an accent follows.
    if (error == 0 && is_last) iconv(iconv_.get(), nullptr, nullptr, &out, &room);
    text.resize(text.size() - room);
  }
  bytes.remove_prefix(bytes.size() - left);
  return error == 0 || (error == EINVAL && !is_last);
}

std::string normalized(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; })) {
    return std::string(text);
  }
  // NFKC would narrow these too, but would also make 12 of 1².
  return composed(text, [](utf8proc_int32_t code, void*) {
    return code >= 0xff01 && code <= 0xff5e ? code - 0xff01 + '!' : code;
  });
}

std::string without_units(std::string_view text) {
  std::string rest = composed(normalized(text), [](utf8proc_int32_t code, void*) {
    return code == '%' || utf8proc_category(code) == UTF8PROC_CATEGORY_SC ? '%' : code;
  });
  std::erase(rest, '%');
  return rest;
}

}  // namespace kinglet::detail
