#pragma once

#include <optional>
#include <vector>

#include "src/data/csv/classes.hpp"
#include "src/data/csv/decimal_mark.hpp"
#include "src/data/csv/selection.hpp"

namespace kinglet::detail::csv {

// Reads the rows of a file's data, one at a time.
class RowReader {
 public:
  // Moves `text` to the start of the data. The sample is not needed afterwards.
  RowReader(Text& text, const Sample& sample, const Layout& layout, const Selection& selection,
            const TableOptions& options, NumberType type);

  // Returns false at the end.
  bool next();

  // The row's features, and then its numeric targets.
  [[nodiscard]] const unsigned char* numbers() const { return numbers_.data(); }
  [[nodiscard]] int label() const { return label_; }

  std::optional<Classes> classes;  // if the target holds classes
  std::vector<std::size_t> bad_lines;
  std::size_t dropped = 0;

 private:
  bool take_plain_row();
  void split_next();
  bool read_record(std::size_t line);
  bool has_right_width(std::size_t line) const;
  std::string read_number(std::size_t line, std::size_t column);
  void refuse_data_as_comment(std::size_t line, std::string_view whole) const;
  [[noreturn]] void fail_on(std::size_t line, std::size_t column, std::string_view cause) const;

  Text& text_;
  const Layout& layout_;
  const BadCells& bad_cells_;
  Dialect dialect_;
  NumberType type_;
  DecimalMark decimal_;
  Slot features_;
  std::vector<Slot> slots_;
  std::size_t class_column_ = 0;
  std::vector<unsigned char> fill_;
  PlainRowParser parse_plain_;
  Record record_;
  std::vector<unsigned char> numbers_;
  int label_ = 0;
  bool is_first_ = true;
};

}  // namespace kinglet::detail::csv
