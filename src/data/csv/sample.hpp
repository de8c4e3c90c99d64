#pragma once

#include <kinglet/csv.hpp>
#include <vector>

#include "src/data/csv/number.hpp"
#include "src/data/csv/record.hpp"
#include "src/data/csv/text.hpp"

namespace kinglet::detail::csv {

inline bool is_number(const Cell& cell) { return content_of(cell.text) == Content::number; }

struct SampleRow : Record {
  std::vector<Content> contents = {};  // of each cell
  std::size_t line = 0;
  std::size_t end = 0;  // in Text::lines()
  bool follows_blank = false;

  [[nodiscard]] std::size_t count(Content content) const;
};

// The first rows of a file, from which its form is told. They refer to the Text's window.
struct Sample {
  Dialect dialect;
  std::vector<SampleRow> rows = {};  // without blank lines and comments
  Record comment = {};               // the last above the first row
  std::size_t width = 0;             // the cells of the rows that hold most of the numbers
};

// Consumes the lines to be skipped, and finds the separator.
Sample take_sample(Text& text, const CsvFormat& format);

// Throws for a record that is too wide or has a quote that never closes.
void check_record(const Text& text, const Record& record, std::size_t line);

}  // namespace kinglet::detail::csv
