#pragma once

// The steps that tell a file's form from its first rows, in their order.

#include <kinglet/csv.hpp>
#include <map>

#include "src/data/csv/number.hpp"

namespace kinglet::detail::csv {

// The first rows of a file, from which its form is told. They refer to the TextFile's window.
struct Sample {
  Dialect dialect;
  std::vector<Record> rows = {};  // classified, and without blank lines and comments
  std::string_view comment = {};  // the last above the first row
  std::size_t width = 0;          // the cells of the rows that hold most of the numbers
};

// Consumes the lines to be skipped, and finds the separator.
Sample take_sample(TextFile& text, const CsvFormat& format);

// The cells of the rows that have that column.
Record column_of(std::span<const Record> rows, std::size_t column);

// What the bulk of a sample's rows look like, to compare its first rows with.
struct Profile {
  explicit Profile(const Sample& sample);

  // The first cell of that content in a column of numbers.
  [[nodiscard]] std::optional<std::size_t> among_numbers(const Record& row, Content content) const;

  // Too much like data to be passed over as a title.
  [[nodiscard]] bool is_data(const Record& row) const;

  // Has no number where the others do, and a name for most columns.
  [[nodiscard]] bool is_header(const Record& row) const;

  // R's write.table leaves the column of row names out of the header.
  [[nodiscard]] bool lacks_row_names(const Record& row) const;

  std::size_t cells;
  std::size_t width = 1;         // the columns, up to the last that holds anything
  std::vector<bool> is_numeric;  // all of them, in a table that has no numbers
  std::vector<bool> is_empty;
  bool has_numbers = false;
  bool may_have_row_names = false;
};

enum class Role : std::uint8_t {
  data,
  row_names,  // the index that pandas and R write
  unnamed,    // stands where an index would, but holds fractions
  blank       // has neither a name nor values
};

struct Layout {
  Dialect dialect;
  std::vector<Role> roles = {};         // of each column
  std::vector<std::string> names = {};  // of each column, or none
  std::string_view last_heading = {};   // the header, or else the last title, if any
  std::span<const Record> rows = {};    // the sample's rows of data
  bool ends_empty = false;              // whether the rows end in a separator
};

// Tells titles, a header and data apart.
Layout find_layout(const TextFile& text, const Sample& sample, const TableOptions& options);

enum class IsHeader : std::uint8_t { no, maybe, yes };

// Whether the first of the rows names the columns, although it holds numbers.
IsHeader numbers_as_header(std::span<const Record> rows);

// The columns to read, as indices in the file.
struct Selection {
  std::vector<std::size_t> features;  // has a column of categories once for each value asked for
  std::vector<std::size_t> targets;
  std::map<std::size_t, std::vector<std::string>> categories;  // those values, or none for all
};

Selection select_columns(const TextFile& text, const Layout& layout, const TableOptions& options);

// Without a header, "[0]", "[1]" and so on, by which a second file's features can be asked for.
std::string column_name(const Layout& layout, std::size_t column);

// As in `"a", "b" and 30 more`.
std::string list_names(std::span<const std::string> names);

}  // namespace kinglet::detail::csv
