#pragma once

#include <kinglet/detail/elements.hpp>
#include <optional>
#include <string>

namespace kinglet::detail::csv {

inline constexpr std::size_t npos = std::string_view::npos;

enum class Content : std::uint8_t { missing, number, text };

// A cell's value, or why it has none.
template <class T>
struct Reading {
  std::optional<T> value = {};
  std::string fault = {};  // makes it a bad cell
  std::string doubt = {};  // an Error, whatever becomes of bad cells
};

// A number's text as C writes it, or nothing if it is none with that decimal mark. The other mark
// may group thousands if `groups` is set; spaces and apostrophes always may.
std::optional<std::string> plain_number(std::string_view cell, char decimal, bool groups);

// Empty, or a word for that, such as NA.
bool is_missing(std::string_view text);

// "1" or "0" for a spelling of true or false.
std::optional<std::string> plain_boolean(std::string_view text);

// Whatever the decimal mark.
Content content_of(std::string_view text);

// A percentage, or an amount of money.
bool is_amount(std::string_view text);
inline constexpr std::string_view is_an_amount =
    "is text, since it has a % or a currency sign; save the column as plain numbers, or .ignore it";

// Writes what plain_number returned as that type, or returns false if it does not fit.
bool store_number(const std::string& plain, NumberType type, unsigned char* out);

// The same for a double.
bool store_value(double value, NumberType type, unsigned char* out);

// With either decimal mark, and no thousands.
template <class T>
std::optional<T> value_of(std::string_view text) {
  auto plain = plain_number(text, '.', false);
  if (!plain) plain = plain_number(text, ',', false);
  T value = 0;
  const bool fits =
      plain && store_number(*plain, number_type<T>, reinterpret_cast<unsigned char*>(&value));
  return fits ? std::optional(value) : std::nullopt;
}

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

}  // namespace kinglet::detail::csv
