#pragma once

#include "src/data/csv/sheet.hpp"

namespace kinglet::detail::csv {

// Whether 1.234 may be over a thousand. Spreadsheets with decimal commas write semicolons and tabs,
// and no program that writes decimals puts 250.000 and 980 in one column.
inline bool may_group_by_point(char separator, std::span<const Record> rows) {
  if (separator == ';' || separator == ',') return separator == ';';
  enum : std::uint8_t { whole = 1, padded = 2 };
  std::map<std::size_t, int> forms;
  for (const Record& row : rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const Cell& cell = row.cells[column];
      if (cell.content != Content::number) continue;
      const bool has_point = cell.text.find('.') != npos;
      if (has_point && !plain_number(cell.text, ',', true)) return false;
      if (!has_point || cell.text.ends_with('0')) forms[column] |= has_point ? padded : whole;
    }
  }
  return separator == '\t' ||
         std::ranges::any_of(forms, [](auto form) { return form.second == (whole | padded); });
}

// A file has one decimal mark. This tells it from the numbers that can be read in only one way.
struct DecimalMark {
  // Learns from a cell, before any is read.
  void observe(std::string_view cell) {
    if (is_certain && groups) return;
    const auto with_point = plain_number(cell, '.', true);
    const auto with_comma = plain_number(cell, ',', true);
    if (with_point == with_comma) return;
    if (with_point && with_comma) {
      if (mark == 0 && !point_may_group && plain_number(cell, '.', false)) mark = '.';
      return;
    }
    const char shown = with_point ? '.' : ',';
    if (is_certain && shown != mark) return;
    mark = shown;
    is_certain = true;
    groups = !plain_number(cell, shown, false) || (shown == '.' && sheet.dialect.separator == ',');
  }

  // The value is as plain_number gives it.
  Reading<std::string> read(std::string_view cell) {
    if (mark == 0) observe(cell);
    if (auto plain = mark == 0 ? std::nullopt : plain_number(cell, mark, groups)) return {plain};
    const auto with_point = plain_number(cell, '.', true);
    const auto with_comma = plain_number(cell, ',', true);
    if (!with_point && !with_comma)
      return {plain_boolean(cell), cell.empty() ? "is empty" : "is not a number"};
    if (with_point && with_comma && with_point != with_comma) {
      return {.doubt = "may have decimals or thousands; set .format.decimal to '.' or ','"};
    }
    if (const auto& plain = mark == '.' ? with_point : with_comma) return {plain};
    constexpr auto doubt = "does not have the decimal mark '{}' of the file's other numbers";
    return {.doubt = fmt::format(doubt, mark)};
  }

  char mark;  // '.', ',' or, while neither the caller nor a number has shown it, 0
  const Sheet& sheet;
  bool is_certain = mark != 0;
  bool groups = mark != 0;  // whether the other mark is known to group thousands
  bool point_may_group = may_group_by_point(sheet.dialect.separator, sheet.sample);
};

}  // namespace kinglet::detail::csv
