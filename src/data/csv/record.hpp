#pragma once

#include <algorithm>
#include <vector>

#include "src/base/text_file.hpp"

namespace kinglet::detail::csv {

enum class Content : std::uint8_t { missing, number, text };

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

  void classify();

  [[nodiscard]] std::size_t line(const TextFile& file) const {
    return file.line_of(std::to_address(text.begin()));
  }

  [[nodiscard]] std::size_t count(Content content) const {
    return static_cast<std::size_t>(std::ranges::count(cells, content, &Cell::content));
  }

  [[nodiscard]] std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, "", &Cell::text));
  }

  // The number of cells, without the empty ones at the end.
  [[nodiscard]] std::size_t extent() const;
};

// A cell's value, or why it has none.
template <class T>
struct Reading {
  std::optional<T> value = {};
  std::string fault = {};  // makes it a bad cell
  std::string doubt = {};  // an Error, whatever becomes of bad cells
};

struct Dialect {
  char separator = ',';  // ' ' for runs of blanks, '\n' for a single column
  std::size_t most_cells = 0;
  bool comments = false;
  char comment_mark = 0;  // or else #, % and //
};

// Reads the record that `lines` starts with. They must end in '\n'.
void split_record(std::string_view lines, const Dialect& dialect, Record& record);

// The classified cells of a comment, or of its end, as if it were a row. `line` is followed by
// '\n'.
Record as_row(std::string_view line, const Dialect& dialect);

// A comment's text after its mark.
std::string_view after_mark(std::string_view comment);

std::string_view trimmed(std::string_view text);

// What a cell says as a name: normalized, and with its quotes unescaped.
std::string name_in(const Cell& cell);

// As in `line 6, column 2 ("width"): "4x"`. `column` counts from 0, and `name` may be empty.
std::string describe(const TextFile& text, const Record& row, std::size_t column,
                     std::string_view name = "");

// Throws for a record that is too wide or has a quote that never closes.
void check_record(const TextFile& text, const Record& row);

// As in "commas".
std::string separator_name(char separator);

}  // namespace kinglet::detail::csv
