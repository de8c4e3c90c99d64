#pragma once

#include <cstdint>
#include <kinglet/detail/elements.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kinglet::detail::csv {

// A number's text as C writes it, or nothing if it is none with that decimal mark. The other mark
// may group thousands if `groups` is set; spaces and apostrophes always may.
std::optional<std::string> plain_number(std::string_view text, char decimal, bool groups);

// Empty, or a word for that, such as NA.
bool is_missing(std::string_view text);

// "1" or "0" for a spelling of true or false.
std::optional<std::string> plain_boolean(std::string_view text);

enum class Content : std::uint8_t { missing, number, text };

// Whatever the decimal mark.
Content content_of(std::string_view text);

// Writes what plain_number returned as that type, or returns false if it does not fit.
bool store_number(std::string_view plain, NumberType type, unsigned char* out);

std::string lower_case(std::string_view text);

// For each column of a file: where its number goes in a row of results, or one of these.
using Slot = std::int64_t;
inline constexpr Slot unused_slot = -1;
inline constexpr Slot class_slot = -2;
inline constexpr Slot blank_slot = -3;  // must be empty

struct PlainRow {
  char separator = ',';
  char decimal = 0;  // while this is 0, only whole numbers are plain
  std::span<const Slot> slots;
  unsigned char* numbers = nullptr;
  std::string_view class_cell;
};

// The fast way through a line that has no quotes, comments or faults. Returns its length, or 0 to
// leave the line to split_record. `lines` must end in '\n'.
using PlainRowParser = std::size_t (*)(std::string_view lines, PlainRow& row);
PlainRowParser plain_row_parser(NumberType type);

}  // namespace kinglet::detail::csv
