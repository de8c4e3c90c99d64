#include <map>

#include "src/data/csv/number.hpp"

namespace kinglet::detail::csv {
namespace {

// Whether 1.234 may be over a thousand. Spreadsheets with decimal commas write semicolons and tabs,
// and no program that writes decimals puts 250.000 and 980 in one column.
bool point_may_group(char separator, std::span<const Record> rows) {
  if (separator == ';' || separator == ',') return separator == ';';
  enum : std::uint8_t { whole = 1, padded = 2 };
  std::map<std::size_t, int> forms;
  for (const Record& row : rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const Cell& cell = row.cells[column];
      if (cell.content != Content::number) continue;
      const bool has_point = cell.text.find('.') != std::string_view::npos;
      if (has_point && !plain_number(cell.text, ',', true)) return false;
      if (!has_point || cell.text.ends_with('0')) forms[column] |= has_point ? padded : whole;
    }
  }
  return separator == '\t' ||
         std::ranges::any_of(forms, [](auto form) { return form.second == (whole | padded); });
}

}  // namespace

DecimalMark::DecimalMark(char given, char separator, std::span<const Record> rows)
    : mark(given),
      separator_(separator),
      is_certain_(given != 0),
      groups_(given != 0),
      point_may_group_(point_may_group(separator, rows)) {}

void DecimalMark::observe(std::string_view cell) {
  if (is_certain_ && groups_) return;
  const auto with_point = plain_number(cell, '.', true);
  const auto with_comma = plain_number(cell, ',', true);
  if (with_point == with_comma) return;
  if (with_point && with_comma) {
    if (mark == 0 && !point_may_group_ && plain_number(cell, '.', false)) mark = '.';
    return;
  }
  const char shown = with_point ? '.' : ',';
  if (is_certain_ && shown != mark) return;
  mark = shown;
  is_certain_ = true;
  groups_ = !plain_number(cell, shown, false) || (shown == '.' && separator_ == ',');
}

Reading<std::string> DecimalMark::read(std::string_view cell) {
  if (mark == 0) observe(cell);
  if (mark == 0) {
    auto plain = plain_number(cell, '.', true);
    if (plain && plain == plain_number(cell, ',', true)) return {plain};
  } else if (auto plain = plain_number(cell, mark, groups_)) {
    return {plain};
  }
  const bool with_point = plain_number(cell, '.', true).has_value();
  const bool with_comma = plain_number(cell, ',', true).has_value();
  if (with_point && with_comma) {
    return {.doubt = "may have decimals or thousands; set .format.decimal to '.' or ','"};
  }
  if (!with_point && !with_comma) {
    return {plain_boolean(cell), cell.empty() ? "is empty" : "is not a number"};
  }
  if (auto plain = plain_number(cell, mark, true)) return {plain};
  constexpr auto doubt = "does not have the decimal mark '{}' of the file's other numbers";
  return {.doubt = fmt::format(doubt, mark)};
}

}  // namespace kinglet::detail::csv
