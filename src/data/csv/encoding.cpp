#include "src/data/csv/encoding.hpp"

#include <algorithm>
#include <bit>

namespace kinglet::detail::csv {
namespace {

using namespace std::string_view_literals;

void append_utf8(char32_t code, std::string& text) {
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) code = 0xfffd;
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  int more = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  text += static_cast<char>(0xff80U >> more | code >> 6 * more);
  while (more-- > 0) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3f));
}

bool is_utf8(std::string_view text) {
  int owed = 0;
  for (const char byte : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    if ((ones == 1) != (owed > 0) || ones > 4) return false;
    owed = std::max(0, (ones == 1 ? owed : ones) - 1);
  }
  return owed == 0;
}

}  // namespace

Encoding encoding_of(std::string_view head) {
  if (head.starts_with("\xff\xfe\0\0"sv)) return {4, false};
  if (head.starts_with("\0\0\xfe\xff"sv)) return {4, true};
  if (head.starts_with("\xff\xfe")) return {2, false};
  if (head.starts_with("\xfe\xff")) return {2, true};
  std::size_t zeros[2] = {};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == 0 ? 1U : 0U;
  const bool is_big_endian = zeros[0] > zeros[1];
  const auto [few, many] = std::minmax(zeros[0], zeros[1]);
  return many > head.size() / 4 && few <= many / 8 ? Encoding{2, is_big_endian} : Encoding{};
}

std::size_t decode(std::string_view bytes, Encoding encoding, std::string& text) {
  const auto unit_at = [&](std::size_t start) {
    char32_t code = 0;
    for (std::size_t i = 0; i < encoding.unit; ++i) {
      const std::size_t at = start + (encoding.is_big_endian ? i : encoding.unit - 1 - i);
      code = code << 8 | static_cast<unsigned char>(bytes[at]);
    }
    return code;
  };
  std::size_t used = 0;
  for (; used + encoding.unit <= bytes.size(); used += encoding.unit) {
    char32_t code = unit_at(used);
    if (encoding.unit == 2 && (code & 0xfc00) == 0xd800) {
      if (used + 4 > bytes.size()) break;
      if (const char32_t low = unit_at(used + 2); (low & 0xfc00) == 0xdc00) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        used += 2;
      }
    }
    append_utf8(code, text);
  }
  return used;
}

std::string as_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  // Where Windows-1252 differs from Unicode: 0x80 to 0x9f.
  constexpr char16_t special[] = {0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021,
                                  0x2c6,  0x2030, 0x160,  0x2039, 0x152,  0x8d,   0x17d,  0x8f,
                                  0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                  0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
  std::string result;
  for (const char byte : text) {
    const char32_t code = static_cast<unsigned char>(byte);
    append_utf8(code >= 0x80 && code < 0xa0 ? char32_t{special[code - 0x80]} : code, result);
  }
  return result;
}

std::string composed(std::string_view utf8) {
  // For U+00C0 to U+00FF: the letter, and the last byte of its accent.
  constexpr std::string_view letters =
      "AAAAAA.CEEEEIIII.NOOOOO..UUUUY..aaaaaa.ceeeeiiii.nooooo..uuuuy.y";
  constexpr std::string_view accents =
      "\x80\x81\x82\x83\x88\x8a.\xa7\x80\x81\x82\x88\x80\x81\x82\x88"
      ".\x83\x80\x81\x82\x83\x88..\x80\x81\x82\x88\x81.\x88";
  std::string result;
  for (std::size_t i = 0; i < utf8.size(); ++i) {
    const std::string_view rest = utf8.substr(i);
    result += rest[0];
    if (rest.size() < 3) continue;
    if (rest[0] == '\xef') {
      const int low_bits = (rest[1] & 0x3f) << 6 | (rest[2] & 0x3f);
      if (low_bits < 0xf01 || low_bits > 0xf5e) continue;
      result.back() = static_cast<char>(low_bits - 0xee0);
      i += 2;
    }
    for (std::size_t at = 0; rest[1] == '\xcc' && rest[0] != '.' && at < letters.size(); ++at) {
      if (letters[at] != rest[0] || accents[at % accents.size()] != rest[2]) continue;
      result.pop_back();
      append_utf8(static_cast<char32_t>(0xc0 + at), result);
      i += 2;
    }
  }
  return result;
}

}  // namespace kinglet::detail::csv
