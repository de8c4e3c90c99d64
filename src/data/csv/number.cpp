#include <fast_float/fast_float.h>

#include <charconv>
#include <cstdlib>
#include <cstring>

#include "src/data/convert.hpp"
#include "src/data/csv/sheet.hpp"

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
bool parse_whole(const std::string& plain, T& value) {
  const std::size_t mark = std::min(plain.find('e'), plain.size());
  std::string digits(plain.substr(0, mark));
  // A cell has too few digits to make up for a larger exponent.
  const auto exponent = mark < plain.size() ? std::strtoll(&plain[mark + 1], nullptr, 10) : 0;
  std::int64_t zeros = std::clamp(exponent, -10'000LL, 10'000LL);
  if (const std::size_t point = digits.find('.'); point != npos) {
    zeros -= static_cast<std::int64_t>(digits.erase(point, 1).size() - point);
  }
  for (; digits.ends_with('0'); ++zeros) digits.pop_back();
  if (digits.empty() || digits == "-") return true;
  if (zeros < 0 || zeros > std::numeric_limits<T>::digits10) return false;
  digits.append(static_cast<std::size_t>(zeros), '0');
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

template <class T>
std::size_t read_plain(Sheet& sheet, char decimal, std::size_t row) {
  const char separator = sheet.dialect.separator;
  const std::string_view lines = sheet.text.lines();
  const char* next = lines.data();
  while (*next == ' ') ++next;
  if (*next == '%' || *next == '/' || *next == sheet.dialect.comment_mark) return 0;
  bool goes_on = true;
  for (const Field& field : sheet.fields) {
    if (!goes_on) return 0;
    const char* const start = next;
    if (unsigned char* const number = field.number) {
      T value = 0;
      next = parse_plain(start, lines.data() + lines.size(), decimal, value);
      if (next == nullptr) return 0;
      std::memcpy(number, &value, sizeof(T));
    } else if (field.role != Role::blank) {
      for (; *next != separator && *next != '\n'; ++next) {
        if (*next == '"' || *next == '\'' || *next == '#' || *next == '\t') return 0;
      }
      if (field.classes && !field.classes->set_known(row, {start, next})) return 0;
    }
    goes_on = *next != '\n';
    if (!goes_on) continue;
    if (*next != separator) return 0;
    for (++next; *next == ' ';) ++next;
    if (separator == ' ' && *next == '\n') goes_on = false;
  }
  return *next == '\n' ? static_cast<std::size_t>(next + 1 - lines.data()) : 0;
}

}  // namespace

bool store_number(const std::string& plain, NumberType type, unsigned char* out) {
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

std::size_t read_plain_row(Sheet& sheet, NumberType type, char decimal, std::size_t row) {
  if (decimal == sheet.dialect.separator) decimal = 0;
  return with_type(type, [&]<class T>(T) { return read_plain<T>(sheet, decimal, row); });
}

}  // namespace kinglet::detail::csv
