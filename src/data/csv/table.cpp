#include <algorithm>
#include <cstring>
#include <kinglet/csv.hpp>

#include "src/base/fail.hpp"
#include "src/data/convert.hpp"
#include "src/data/csv/rows.hpp"

namespace kinglet::detail {
namespace csv {
namespace {

// Adds rows to an array whose final size is unknown.
class RowAppender {
 public:
  RowAppender(const Text& text, Elements& out, std::size_t columns)
      : text_(text), out_(out), columns_(columns), row_bytes_(columns * out.type.size) {}

  void append(const unsigned char* row) {
    if (columns_ == 0) return;
    if (rows_ == ready_) grow();
    std::memcpy(start_ + rows_++ * row_bytes_, row, row_bytes_);
  }

  void finish() {
    if (columns_ == 0) return;
    out_.resize(rows_ * columns_, 0);
    out_.shape = {rows_, columns_};
  }

 private:
  // Room that is never written costs no memory, so a guess from the file's size errs upwards.
  void grow() {
    ready_ += std::min(rows_, (std::size_t{1} << 16) / row_bytes_) + 1;
    if (ready_ > capacity_) {
      const double rows = static_cast<double>(ready_) * text_.whole_over_consumed().value_or(0);
      const auto guess = static_cast<std::size_t>(std::min(1.25 * rows, 1e15));
      capacity_ = std::max(capacity_for(ready_, guess), 2 * ready_);
    }
    start_ = out_.resize(ready_ * columns_, capacity_ * columns_);
  }

  const Text& text_;
  Elements& out_;
  std::size_t columns_;
  std::size_t row_bytes_;
  std::size_t rows_ = 0;
  std::size_t ready_ = 0;
  std::size_t capacity_ = 0;
  unsigned char* start_ = nullptr;
};

void check_options(const TableOptions& options) {
  const CsvFormat& format = options.format;
  if (format.decimal != 0 && format.decimal != '.' && format.decimal != ',') {
    fail(".format.decimal must be '.' or ','");
  }
  if (std::string_view("0123456789+-.eE\"'#\r").find(format.separator) != std::string_view::npos) {
    fail(".format.separator cannot be a quote, a # or a part of a number");
  }
  const bool names_classes = !options.class_names.empty();
  if (names_classes && options.classes == false) {
    fail("read_table: .class_names is given, but .classes is false");
  }
  if (options.classes.value_or(names_classes) && options.target.list.size() != 1) {
    fail("read_table: classes need one column as .target, not {}", options.target.list.size());
  }
}

void copy_labels_to_targets(const Text& text, TableParts& out) {
  unsigned char* next = out.y.resize(out.labels.size(), 0);
  out.y.shape = {out.labels.size(), 1};
  with_type(out.y.type, [&]<class T>(T value) {
    if (!fits<T>(out.class_names.size() - 1)) {
      text.fail(fmt::format("the labels of its {} classes do not fit {}", out.class_names.size(),
                            type_name(out.y.type)));
    }
    for (const int label : out.labels) {
      value = static_cast<T>(label);
      next = std::copy_n(reinterpret_cast<unsigned char*>(&value), sizeof(T), next);
    }
  });
}

std::vector<int> targets_as_labels(Elements& y) {
  const unsigned char* start = y.resize(y.shape[0], 0);
  return with_type(y.type, [&]<class T>(T value) {
    std::vector<int> labels;
    for (std::size_t row = 0; row < y.shape[0]; ++row) {
      std::memcpy(&value, start + row * sizeof(T), sizeof(T));
      const auto wide = static_cast<double>(value);
      // Past 2^24, a float may have been rounded.
      if (!fits<int>(wide) || wide < 0 || wide >= 0x1p24) return std::vector<int>();
      labels.push_back(static_cast<int>(wide));
    }
    return labels;
  });
}

}  // namespace
}  // namespace csv

void read_table_into(const FileOrBytes& file, const TableOptions& options, TableParts& out) {
  csv::check_options(options);
  csv::Text text(file, options.limits);
  csv::Sample sample = csv::take_sample(text, options.format);
  const csv::Layout layout = find_layout(text, sample, options.format, csv::first_name(options));
  const csv::Selection selection = select_columns(text, layout, options);
  csv::RowReader reader(text, sample, layout, selection, options, out.x.type);
  sample = {};

  const std::size_t features = selection.features.size();
  csv::RowAppender x(text, out.x, features);
  csv::RowAppender y(text, out.y, reader.classes ? 0 : selection.targets.size());
  while (reader.next()) {
    x.append(reader.numbers());
    y.append(reader.numbers() + features * out.x.type.size);
    if (reader.classes) out.labels.push_back(reader.label());
  }
  x.finish();
  y.finish();
  if (out.x.shape[0] == 0) {
    text.fail(reader.dropped == 0
                  ? "it has no rows of numbers"
                  : fmt::format("each of its {} rows has a bad cell; read it without "
                                ".bad_cells.drop_rows to see the first",
                                reader.dropped));
  }

  if (reader.classes) {
    out.class_names = reader.classes->finish(out.labels);
    csv::copy_labels_to_targets(text, out);
  } else if (selection.targets.size() == 1) {
    out.labels = csv::targets_as_labels(out.y);
  } else if (selection.targets.empty()) {
    out.y.shape = {out.x.shape[0], 0};
  }
  for (const std::size_t column : selection.features) {
    if (!layout.names.empty()) out.feature_names.push_back(layout.names[column]);
  }
  if (options.bad_cells.lines != nullptr) *options.bad_cells.lines = std::move(reader.bad_lines);
}

void read_csv_into(const FileOrBytes& file, const CsvOptions& options, Elements& out) {
  ElementsOf<float> no_targets;
  TableParts parts{out, no_targets};
  read_table_into(file,
                  {.features = options.columns,
                   .ignore = options.ignore,
                   .format = options.format,
                   .bad_cells = options.bad_cells,
                   .limits = options.limits},
                  parts);
}

}  // namespace kinglet::detail
