#include "src/data/csv/number.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "src/data/convert.hpp"

namespace kinglet::detail::csv {
namespace {

// Returns the number's end, or null. From version 4 on, fast_float reports underflow as an error,
// and sets the value all the same.
template <std::floating_point T>
const char* parse_finite(const char* start, const char* end, char decimal, T& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto result = fast_float::from_chars_advanced(start, end, value, options);
  return result.ec != std::errc::invalid_argument && std::isfinite(value) ? result.ptr : nullptr;
}

// Works on the digits, since a double would round 9007199254740993.0 and 1.00000000000000001.
template <std::integral T>
bool parse_whole(std::string_view plain, T& value) {
  const std::size_t mark = std::min(plain.find('e'), plain.size());
  std::string digits(plain.substr(0, mark));
  const bool is_negative = digits.starts_with('-');
  if (is_negative) digits.erase(0, 1);
  int exponent = 0;
  if (mark < plain.size() &&
      std::from_chars(&plain[mark + 1], plain.data() + plain.size(), exponent).ec != std::errc()) {
    return false;
  }
  std::int64_t zeros = exponent;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    zeros -= static_cast<std::int64_t>(digits.erase(point, 1).size() - point);
  }
  for (; digits.ends_with('0'); ++zeros) digits.pop_back();
  value = 0;
  if (digits.empty()) return true;
  if (zeros < 0 || zeros > std::numeric_limits<T>::digits10) return false;
  digits.append(static_cast<std::size_t>(zeros), '0').insert(0, is_negative ? 1 : 0, '-');
  return std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc();
}

bool is_digit(char byte) { return static_cast<unsigned char>(byte - '0') < 10; }

// Returns the number's end, or null.
template <class T>
const char* parse_plain(const char* start, const char* end, char decimal, T& value) {
  // Short whole numbers, such as pixels, are quicker to add up here.
  const bool is_negative = *start == '-';
  const char* const digits = start + (is_negative ? 1 : 0);
  const char* next = digits;
  std::uint64_t whole = 0;
  while (is_digit(*next)) whole = 10 * whole + static_cast<unsigned char>(*next++ - '0');
  const bool is_short = next != digits && next - digits <= 18;
  const auto magnitude = static_cast<std::int64_t>(whole);
  if constexpr (std::floating_point<T>) {
    if (!is_short || *next == decimal || (*next | 0x20) == 'e') {
      // As in plain_number, a decimal comma needs a digit after it.
      if (decimal == 0 || (decimal == ',' && *next == ',' && !is_digit(next[1]))) return nullptr;
      return parse_finite(start, end, decimal, value);
    }
    value = is_negative ? -static_cast<T>(magnitude) : static_cast<T>(magnitude);
  } else {
    if (!is_short || !fits<T>(is_negative ? -magnitude : magnitude)) return nullptr;
    if (*next == decimal && next[1] == '0') {
      for (++next; *next == '0';) ++next;
    }
    value = static_cast<T>(is_negative ? -magnitude : magnitude);
  }
  return next;
}

// Returns the cell's end, or null.
const char* skip_plain_text(const char* next, char separator) {
  for (; *next != separator && *next != '\n'; ++next) {
    if (*next == '"' || *next == '\'' || *next == '#' || *next == '\t') return nullptr;
  }
  return next;
}

template <class T>
std::size_t parse_plain_row(std::string_view lines, PlainRow& row) {
  const char separator = row.dialect.separator;
  const char decimal = row.decimal == separator ? '\0' : row.decimal;
  unsigned char* const numbers = row.numbers;
  const char* const end = lines.data() + lines.size();
  const char* next = lines.data();
  while (*next == ' ') ++next;
  if (*next == '%' || *next == '/' || *next == row.dialect.comment_mark) return 0;
  row.class_cells.clear();
  bool goes_on = true;
  for (const Slot slot : row.slots) {
    if (!goes_on) return 0;
    const char* const start = next;
    if (slot >= 0) {
      T value = 0;
      next = parse_plain(start, end, decimal, value);
      std::memcpy(numbers + static_cast<std::size_t>(slot) * sizeof(T), &value, sizeof(T));
    } else if (slot != blank_slot) {
      next = skip_plain_text(start, separator);
    }
    if (next == nullptr) return 0;
    if (slot == class_slot) row.class_cells.emplace_back(start, next);
    goes_on = *next != '\n';
    if (!goes_on) continue;
    if (*next != separator) return 0;
    for (++next; *next == ' ';) ++next;
    if (separator == ' ' && *next == '\n') goes_on = false;
  }
  return *next == '\n' ? static_cast<std::size_t>(next + 1 - lines.data()) : 0;
}

}  // namespace

bool store_number(std::string_view plain, NumberType type, unsigned char* out) {
  return with_type(type, [&]<class T>(T value) {
    const bool is_infinite = plain.ends_with("inf");
    bool is_valid = false;
    if constexpr (std::integral<T>) {
      is_valid = !is_infinite && parse_whole(plain, value);
    } else {
      is_valid = parse_finite(plain.data(), plain.data() + plain.size(), '.', value) || is_infinite;
    }
    std::memcpy(out, &value, sizeof(T));
    return is_valid;
  });
}

bool store_value(double value, NumberType type, unsigned char* out) {
  return with_type(type, [&]<class T>(T converted) {
    if (fits<T>(value)) converted = static_cast<T>(value);
    std::memcpy(out, &converted, sizeof(T));
    return fits<T>(value);
  });
}

PlainRowParser plain_row_parser(NumberType type) {
  return with_type(type, []<class T>(T) -> PlainRowParser { return parse_plain_row<T>; });
}

}  // namespace kinglet::detail::csv
