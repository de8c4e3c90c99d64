#pragma once

#include <vector>

#include "src/base/text.hpp"
#include "src/base/text_file.hpp"
#include "src/data/csv/number.hpp"

namespace kinglet::detail::csv {

struct Cell {
  std::string_view text;  // without the quotes and the blanks around it
  char quote = 0;
  Content content = Content::missing;  // set by Record::classify
};

// One row of a file: a line, or several where a cell in quotes holds line ends.
struct Record {
  enum class Kind : std::uint8_t { cells, blank, comment, open_quote, too_wide };
  Kind kind = Kind::blank;
  std::vector<Cell> cells = {};  // none for a comment
  std::string_view text = {};    // without the last line end
  bool follows_blank = false;

  void classify() {
    for (Cell& cell : cells) cell.content = content_of(cell.text);
  }

  [[nodiscard]] std::size_t line(const TextFile& in) const { return in.line_of(&*text.begin()); }

  [[noreturn]] void fail(const TextFile& file, std::string_view cause) const {
    file.fail("line {}: {}", line(file), cause);
  }

  [[nodiscard]] std::size_t count(Content content) const {
    return static_cast<std::size_t>(std::ranges::count(cells, content, &Cell::content));
  }

  [[nodiscard]] std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, "", &Cell::text));
  }

  // The number of cells, without the empty ones at the end.
  [[nodiscard]] std::size_t extent() const {
    std::size_t size = cells.size();
    while (size > 0 && cells[size - 1].text.empty()) --size;
    return size;
  }

  [[nodiscard]] bool fits(std::size_t n) const { return cells.size() >= n && extent() <= n; }
  [[nodiscard]] bool has_numbers() const { return count(Content::number) > 0; }
};

struct Dialect {
  char separator = ',';  // ' ' for runs of blanks, '\n' for a single column
  std::size_t most_cells = 0;
  bool comments = false;
  char comment_mark = 0;  // or else #, % and //
};

// Reads the record that `lines` starts with. They must end in '\n'.
void split_record(std::string_view lines, const Dialect& dialect, Record& record);

// The classified cells of a comment, or of its end, as if it were a row. '\n' must follow it.
Record as_row(std::string_view line, const Dialect& dialect);

// A comment's text after its mark.
std::string_view after_mark(std::string_view comment);

// What a cell says as a name: normalized, and with its quotes unescaped.
std::string name_in(const Cell& cell);

// The cells of the rows that have that column.
Record column_of(std::span<const Record> rows, std::size_t column);

// Throws for a record that is too wide or has a quote that never closes.
void check_record(const TextFile& text, const Record& row);

// As in "commas".
std::string separator_name(char separator);

// As in `"a", "b" and 30 more`.
std::string list_names(std::span<const std::string> names);

}  // namespace kinglet::detail::csv
