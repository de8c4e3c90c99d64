#pragma once

#include <cstddef>
#include <kinglet/array.hpp>
#include <kinglet/count.hpp>
#include <kinglet/detail/columns.hpp>
#include <kinglet/detail/elements.hpp>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/file_limits.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kinglet {

/// How a file is written. What is not set is told from the file, or is an `Error` if it cannot be.
struct CsvFormat {
  char separator = 0;               ///< ' ' stands for any run of spaces and tabs
  char decimal = 0;                 ///< '.' or ','; the other may then group thousands
  std::optional<bool> header = {};  ///< whether the first row names the columns
  /// The lines above the table. Once this is set, no other line is taken for a title.
  std::optional<Count> skip_lines = {};
  bool comments = true;       ///< whether #, % and // start comments
  std::string encoding = {};  ///< any that iconv knows, such as "SHIFT_JIS" or "CP1251"
  char comment_mark =
      0;  ///< Once this is set, each line that it starts is a comment, and no other.
  /// Whether rows with no value, such as `,,`, are passed over, or else are rows of bad cells.
  std::optional<bool> skip_empty_rows = {};
};

/// What becomes of a cell that is empty or not a number. With neither field set, it is an `Error`.
struct BadCells {
  bool drop_rows = false;  ///< leaves out its row, and any row with too few or too many cells
  std::optional<double> fill = {};            ///< takes its place, unless it is a target
  std::vector<std::size_t>* lines = nullptr;  ///< receives the lines dropped or filled, from 1
};

/// The options of `read_csv`. A column is a name, or an index from 0; -1 is the last.
struct CsvOptions {
  detail::Columns columns = {};  ///< all, unless given
  detail::Columns ignore = {};
  CsvFormat format = {};
  BadCells bad_cells = {};
  FileLimits limits = {};
};

/// The options of `read_table`.
struct TableOptions {
  detail::Columns target = {};    ///< one column of classes, or any number of numeric ones
  detail::Columns features = {};  ///< all others, unless given
  detail::Columns ignore = {};
  /// Whether the target holds classes. Unless this is set, text does and numbers do not.
  std::optional<bool> classes = {};
  /// Numbers the classes in this order, such as an earlier table's, and refuses any other.
  std::vector<std::string> class_names = {};
  CsvFormat format = {};
  BadCells bad_cells = {};
  FileLimits limits = {};
  /// Each becomes one feature for each of its values, named as "city=Lima". Such names as
  /// `features` read a second file in the same way.
  detail::Columns categories = {};
};

/// What `read_table` returns.
template <detail::FileElement T>
struct Table {
  Array<T> x;  ///< rows by features
  Array<T> y;  ///< rows by targets; for classes, the labels as `T`
  /// Each row's index in `class_names`, or its target if all are whole and not negative; else
  /// empty.
  Array<int> labels;
  std::vector<std::string> feature_names;  ///< empty without a header or categories
  std::vector<std::string> class_names;    ///< sorted unless given; empty for a numeric target
};

namespace detail {

struct TableParts {
  Elements& x;
  Elements& y;
  std::vector<int> labels = {};
  std::vector<std::string> feature_names = {};
  std::vector<std::string> class_names = {};
};

void read_csv_into(const FileOrBytes& file, const CsvOptions& options, Elements& out);
void read_table_into(const FileOrBytes& file, const TableOptions& options, TableParts& out);

}  // namespace detail

/// Reads a text file of numbers, plain or gzipped, as rows by columns. Throws `Error`, with the
/// line, the column and its text, for what is ambiguous, is not a number or does not fit `T`.
template <detail::FileElement T>
[[nodiscard]] Array<T> read_csv(const detail::FileOrBytes& file, const CsvOptions& options = {}) {
  detail::ElementsOf<T> elements;
  detail::read_csv_into(file, options, elements);
  return elements.take();
}

/// Reads such a file as features and targets, where a column of class names becomes labels.
template <detail::FileElement T>
[[nodiscard]] Table<T> read_table(const detail::FileOrBytes& file,
                                  const TableOptions& options = {}) {
  detail::ElementsOf<T> x;
  detail::ElementsOf<T> y;
  detail::TableParts parts{x, y};
  detail::read_table_into(file, options, parts);
  const std::size_t labelled = parts.labels.size();
  return {x.take(), y.take(), Array<int>({labelled}, std::move(parts.labels)),
          std::move(parts.feature_names), std::move(parts.class_names)};
}

}  // namespace kinglet
