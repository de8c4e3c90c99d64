#pragma once

// What is known of a file, and the steps that find it out, in their order.

#include <kinglet/csv.hpp>

#include "src/data/csv/classes.hpp"
#include "src/data/csv/number.hpp"

namespace kinglet::detail::csv {

enum class Role : std::uint8_t {
  data,
  row_names,  // the index that pandas and R write
  unnamed,    // stands where an index would, but holds fractions
  blank,      // has neither a name nor values
  ignored,    // this and the rest are what the options make of those above
  feature,
  target
};

// A column of the file.
struct Field {
  Role role = Role::data;
  bool holds_text = false;                // in the sample
  unsigned char* number = nullptr;        // where its cell goes, if that is read as a number
  std::unique_ptr<Classes> classes = {};  // or its categories
};

// A column of the result: a field's number, or whether the field has one category.
struct Feature {
  std::size_t column;
  std::optional<int> label = {};  // none for a number, and for all of the categories
};

struct Sheet {
  // Without a header, "[0]", "[1]" and so on, by which a second file's features can be asked for.
  [[nodiscard]] std::string name_of(std::size_t column) const {
    return names.empty() ? fmt::format("[{}]", column) : names[column];
  }

  // As in `line 6, column 2 ("width"): "4x" is not a number`.
  [[noreturn]] void fail_on(const Record& row, std::size_t column, std::string_view cause) const {
    const std::string cell = normalized(row.cells[column].text);
    const bool is_named = column < names.size() && !names[column].empty();
    text.fail("line {}, column {}{}: {} {}", row.line(text), column + 1,
              is_named ? " (" + in_quotes(names[column]) + ")" : "",
              cell.empty() ? "the cell" : in_quotes(cell), cause);
  }

  TextFile text;
  const TableOptions& options;
  Dialect dialect = {};
  // The first rows, classified, from which the form is told. They last until the text is extended.
  std::vector<Record> sample = {};
  std::string_view comment = {};        // the last above the sample
  std::vector<std::string> names = {};  // of each field, or none
  std::vector<Field> fields = {};
  bool ends_empty = false;  // whether the rows end in a separator
  std::vector<Feature> features = {};
  std::vector<std::size_t> targets = {};
  std::vector<std::size_t> bad_lines = {};
};

// Sets the dialect and the sample. Returns the width of the rows that hold most of its numbers.
std::size_t take_sample(Sheet& sheet);

// Sets the names and fields, and takes titles and the header out of the sample and the text.
void find_layout(Sheet& sheet, std::size_t width);

// Whether the first of the rows names the columns although it holds numbers, if that can be told.
std::optional<bool> numbers_as_header(std::span<const Record> rows);

// Sets the features and targets, and the classes of their fields.
void select_columns(Sheet& sheet);

// Reads the numbers into `out.x` and `out.y`, and the labels into the classes.
void read_rows(Sheet& sheet, TableParts& out);

// The fast way through a line with no quotes, comments, faults or new classes. Returns its length,
// or 0 to leave it to split_record. While `decimal` is 0, only whole numbers are plain.
std::size_t read_plain_row(Sheet& sheet, NumberType type, char decimal, std::size_t row);

}  // namespace kinglet::detail::csv
