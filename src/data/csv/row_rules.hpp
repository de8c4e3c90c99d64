#pragma once

#include <set>

#include "src/data/csv/sheet.hpp"

namespace kinglet::detail::csv {

// Decides what becomes of lines that may be no rows and of bad cells, so that no value is lost or
// made up unless the caller says so.
struct RowRules {
  // A line as wide as the table is passed over only if it is no row, or the caller says so.
  bool is_row(const Record& row) {
    is_filled = false;
    if (row.kind == Record::Kind::cells) return true;
    if (row.kind == Record::Kind::comment && format.comment_mark == 0) check_comment(row.text);
    if (row.cells.size() < fields.size()) return false;
    if (format.skip_empty_rows) return !*format.skip_empty_rows;
    // Spreadsheets pad a table with empty rows, so those above and below it may be no samples.
    const bool is_above = is_first && sheet.names.empty();
    const bool has_separators = row.cells.size() > 1;
    const bool is_fillable = bad_cells.fill && sheet.targets.empty();
    if (has_separators && is_fillable && is_above) check_empty(row.line(sheet.text));
    if (has_separators && (is_fillable || bad_cells.drop_rows)) return true;
    const bool may_be_sample = !is_above && (has_separators || bad_cells.fill);
    if (may_be_sample && skipped_line == 0) skipped_line = row.line(sheet.text);
    return false;
  }

  void check_comment(std::string_view comment) const {
    const Record row = as_row(comment, sheet.dialect);
    if (!row.fits(fields.size())) return;
    const bool is_lone_mark =
        sheet.dialect.separator != ' ' && row.extent() > 1 && after_mark(row.cells[0].text).empty();
    if (fields[0].number != nullptr && !fields[0].holds_text && !is_lone_mark) return;
    bool has_words = false;
    for (std::size_t i = 1; i < fields.size(); ++i) {
      has_words |= !fields[i].holds_text && row.cells[i].content == Content::text;
    }
    const bool is_spaced = after_mark(comment).empty() || after_mark(comment)[0] == ' ';
    if (is_spaced ? has_words || row.extent() == 1 : has_words && !row.has_numbers()) return;
    sheet.fail_on(row, 0,
                  "may start a row or a comment; set .format.comments to false for a row, or "
                  ".format.comment_mark for a comment");
  }

  // Whether a bad cell is filled, or else its row dropped. Throws if neither is asked for.
  bool fills(const Record& row, std::size_t column, std::string_view fault) {
    const bool is_feature = fields[column].role == Role::feature;
    const bool is_heading = !is_filled && is_like_header(row);
    const std::string_view cell = row.cells[column].text;
    const bool is_word = !fields[column].classes && !is_missing(cell);
    if (is_feature && bad_cells.fill && !is_heading) {
      Filled& so_far = filled[column];
      ++so_far.cells;
      if (is_word && so_far.words++ == 0) so_far.first_word = cell;
      so_far.varies |= is_word && cell != so_far.first_word;
      return is_filled = true;
    }
    if (bad_cells.drop_rows) return false;
    if (is_word && is_amount(cell)) sheet.fail_on(row, column, is_an_amount);
    std::string_view remedy = "set .bad_cells to drop or fill, or .ignore the column";
    if (is_word && fields[column].holds_text) remedy = for_text;
    if (!is_feature) remedy = "set .bad_cells.drop_rows";
    if (!is_feature && is_word) remedy = "set .bad_cells.drop_rows, or .classes if it is one";
    sheet.fail_on(row, column, fmt::format("{}; {}", fault, is_heading ? for_heading : remedy));
  }

  // A title, a row of units, or a second header: words, and no number.
  [[nodiscard]] bool is_like_header(const Record& row) const {
    std::vector<std::string_view> words;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::string_view cell = row.cells[i].text;
      if (content_of(cell) == Content::number) return false;
      if (fields[i].number == nullptr || fields[i].holds_text || is_missing(cell)) continue;
      if (std::ranges::none_of(cell, [](char byte) { return byte >= 'A'; })) continue;
      if (cell == sheet.name_of(i)) return true;
      words.push_back(cell);
    }
    if (format.header) return false;
    if (!is_first) return std::set(words.begin(), words.end()).size() > 1;
    return words.size() > 1 || (sheet.names.empty() && fields.size() > 2 && row.extent() == 1);
  }

  // One word among numbers stands for a gap, however often.
  void check_filled(std::size_t rows) const {
    for (const auto& [column, so_far] : filled) {
      const std::size_t numbers = rows - std::min(so_far.cells, rows);
      if (so_far.words <= numbers || (numbers > 0 && !so_far.varies)) continue;
      const std::string cause = fmt::format("is not a number; {}", for_text);
      sheet.text.fail("column {} ({}) holds text, which .bad_cells.fill would erase: {} {}",
                      column + 1, in_quotes(sheet.name_of(column)),
                      in_quotes(normalized(so_far.first_word)),
                      is_amount(so_far.first_word) ? is_an_amount : cause);
    }
  }

  // Throws for an empty row on that line, unless it is 0.
  void check_empty(std::size_t line) const {
    if (line == 0) return;
    sheet.text.fail(
        "line {}: it is empty, and may be a spacer or a sample with no values; set "
        ".format.skip_empty_rows, to false if .bad_cells is to drop or fill it",
        line);
  }

  static constexpr auto for_text = "list the column in read_table's .categories, or .ignore it";
  static constexpr auto for_heading =
      "set .format.skip_lines for a title, .format.header for data, or .bad_cells.drop_rows";

  struct Filled {
    std::size_t cells = 0, words = 0;
    std::string first_word;
    bool varies = false;
  };

  const Sheet& sheet;
  const std::vector<Field>& fields = sheet.fields;
  const CsvFormat& format = sheet.options.format;
  const BadCells& bad_cells = sheet.options.bad_cells;
  std::map<std::size_t, Filled> filled = {};  // by column
  std::size_t skipped_line = 0;               // an empty row that must not have data below it
  bool is_first = true;                       // no row has been kept or dropped
  bool is_filled = false;                     // the row in hand
};

}  // namespace kinglet::detail::csv
