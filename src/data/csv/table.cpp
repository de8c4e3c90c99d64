#include <cstring>

#include "src/data/convert.hpp"
#include "src/data/csv/rows.hpp"

namespace kinglet::detail {
namespace csv {
namespace {

void check_options(const TableOptions& options, NumberType type) {
  const CsvFormat& format = options.format;
  if (format.decimal != 0 && format.decimal != '.' && format.decimal != ',') {
    fail(".format.decimal must be '.' or ','");
  }
  if (std::string_view("0123456789+-.eE\"'#\r").find(format.separator) != std::string_view::npos) {
    fail(".format.separator cannot be a quote, a # or a part of a number");
  }
  if (format.comment_mark != 0 && (!format.comments || format.comment_mark <= ' ')) {
    fail(".format.comment_mark must be a visible ASCII character, and needs .format.comments");
  }
  if (format.skip_lines.value_or(0) < 0) fail(".format.skip_lines must not be negative");
  unsigned char bytes[sizeof(double)];
  if (const double fill = options.bad_cells.fill.value_or(0); !store_value(fill, type, bytes)) {
    fail(".bad_cells.fill is {}, which does not fit {}", fill, type_name(type));
  }
  const bool names_classes = !options.class_names.empty();
  if (names_classes && options.classes == false) {
    fail("read_table: .class_names is given, but .classes is false");
  }
  if (options.classes.value_or(names_classes) && options.target.list.size() != 1) {
    fail("read_table: classes need one column as .target, not {}", options.target.list.size());
  }
}

// A column of the result: the next number of a row, or whether a row has one category.
struct Feature {
  const Classes* category = nullptr;
  int label = 0;
};

std::vector<Feature> name_features(const Layout& layout, const Selection& selection,
                                   const Rows& rows, std::vector<std::string>& names) {
  std::vector<Feature> features;
  std::map<std::size_t, std::size_t> labels;
  for (const std::size_t column : selection.features) {
    const auto asked = selection.categories.find(column);
    if (asked == selection.categories.end()) {
      features.emplace_back();
      names.push_back(column_name(layout, column));
      continue;
    }
    const Classes& category = rows.classes.at(column);
    for (std::size_t left = asked->second.empty() ? category.names.size() : 1; left > 0; --left) {
      const std::size_t label = labels[column]++;
      features.push_back({&category, static_cast<int>(label)});
      names.push_back(column_name(layout, column) + '=' + category.names[label]);
    }
  }
  if (layout.names.empty() && selection.categories.empty()) names.clear();
  return features;
}

// Widens the rows in place, from the last number back, so that none is overwritten before it moves.
void insert_categories(const TextFile& text, std::span<const Feature> features, double fill,
                       Elements& x) {
  const std::size_t rows = x.shape[0];
  const std::size_t size = x.type.size;
  if (std::ssize(features) > text.limits.columns ||
      std::cmp_greater(rows * features.size() * size,
                       std::int64_t{text.limits.decompressed_bytes})) {
    text.fail(
        "its categories make {} features in each of {} rows, which is over FileLimits::columns or "
        "decompressed_bytes; .ignore a column of IDs",
        features.size(), rows);
  }
  unsigned char* const start = x.resize(rows * features.size(), 0);
  const unsigned char* from = start + rows * x.shape[1] * size;
  for (std::size_t i = rows * features.size(); i-- > 0;) {
    const Feature& feature = features[i % features.size()];
    if (feature.category == nullptr) {
      std::memmove(start + i * size, from -= size, size);
    } else {
      const int label = feature.category->labels[i / features.size()];
      store_value(label < 0 ? fill : (label == feature.label ? 1 : 0), x.type, start + i * size);
    }
  }
  x.shape[1] = features.size();
}

void take_classes(const TextFile& text, Classes& classes, TableParts& out) {
  out.class_names = std::move(classes.names);
  out.labels = std::move(classes.labels);
  out.y.shape[1] = 1;
  unsigned char* const start = out.y.resize(out.labels.size(), 0);
  for (std::size_t row = 0; row < out.labels.size(); ++row) {
    if (store_value(out.labels[row], out.y.type, start + row * out.y.type.size)) continue;
    text.fail("the labels of its {} classes do not fit {}", out.class_names.size(),
              type_name(out.y.type));
  }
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
  csv::check_options(options, out.x.type);
  TextFile text(file, options.limits, options.format.encoding);
  const csv::Sample sample = csv::take_sample(text, options.format);
  const csv::Layout layout = find_layout(text, sample, options);
  const csv::Selection selection = select_columns(text, layout, options);
  csv::Rows rows = read_rows(text, layout, selection, options, out);

  for (auto& [column, classes] : rows.classes) {
    classes.finish();
    if (classes.names.empty())
      text.fail("column {} has no value to make a category of; .ignore it", column + 1);
  }
  const auto features = csv::name_features(layout, selection, rows, out.feature_names);
  if (!selection.categories.empty())
    csv::insert_categories(text, features, options.bad_cells.fill.value_or(0), out.x);
  if (rows.classes.size() > selection.categories.size()) {
    csv::take_classes(text, rows.classes.at(selection.targets[0]), out);
  } else if (selection.targets.size() == 1) {
    out.labels = csv::targets_as_labels(out.y);
  }
  if (options.bad_cells.lines != nullptr) *options.bad_cells.lines = std::move(rows.bad_lines);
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
