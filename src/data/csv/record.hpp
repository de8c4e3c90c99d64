#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kinglet::detail::csv {

struct Cell {
  std::string_view text;  // without the quotes and the blanks around it
  char quote = 0;
};

// One row of a file: a line, or several where a cell in quotes holds line ends.
struct Record {
  enum class Kind { cells, blank, comment, open_quote, too_wide };
  Kind kind = Kind::blank;
  std::vector<Cell> cells;  // of a comment too, after its mark
  std::size_t bytes = 0;
  std::size_t lines = 0;

  // The number of cells, without the empty ones at the end.
  [[nodiscard]] std::size_t extent() const;
};

struct Dialect {
  char separator = ',';  // ' ' for runs of blanks, '\n' for a single column
  bool comments = true;
  std::size_t most_cells = 0;
};

// Reads the record that `lines` starts with. They must end in '\n'.
void split_record(std::string_view lines, const Dialect& dialect, Record& record);

std::string_view trimmed(std::string_view text);

// What a cell says as a name: in UTF-8, and with its quotes unescaped.
std::string name_in(const Cell& cell);

// As in "commas".
std::string separator_name(char separator);

}  // namespace kinglet::detail::csv
