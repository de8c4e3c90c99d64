#pragma once

#include <kinglet/detail/elements.hpp>
#include <span>

#include "src/data/csv/record.hpp"

namespace kinglet::detail::csv {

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
bool store_number(std::string_view plain, NumberType type, unsigned char* out);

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

// A file has one decimal mark. This tells it from the numbers that can be read in only one way.
class DecimalMark {
 public:
  // `given` is the caller's mark, or 0. `rows` are the first of the data.
  DecimalMark(char given, char separator, std::span<const Record> rows);

  // Learns from a cell, before any is read.
  void observe(std::string_view cell);

  // The value is as plain_number gives it.
  Reading<std::string> read(std::string_view cell);

  char mark;  // '.', ',' or, while no number has shown it, 0

 private:
  char separator_;
  bool is_certain_;
  bool groups_;  // whether the other mark is known to group thousands
  bool point_may_group_;
};

// For each column of a file: where its number goes in a row of results, or one of these.
using Slot = std::int64_t;
inline constexpr Slot unused_slot = -1;
inline constexpr Slot class_slot = -2;  // classes or categories
inline constexpr Slot blank_slot = -3;  // must be empty

struct PlainRow {
  Dialect dialect;
  char decimal = 0;  // while this is 0, only whole numbers are plain
  std::span<const Slot> slots;
  unsigned char* numbers = nullptr;
  std::vector<std::string_view> class_cells = {};
};

// The fast way through a line that has no quotes, comments or faults. Returns its length, or 0 to
// leave the line to split_record. `lines` must end in '\n'.
using PlainRowParser = std::size_t (*)(std::string_view lines, PlainRow& row);
PlainRowParser plain_row_parser(NumberType type);

}  // namespace kinglet::detail::csv
