#include <cstring>

#include "src/data/convert.hpp"
#include "src/data/csv/sheet.hpp"

namespace kinglet::detail {
namespace csv {
namespace {

void check_options(const TableOptions& options, NumberType type) {
  const CsvFormat& format = options.format;
  if (format.decimal != 0 && format.decimal != '.' && format.decimal != ',') {
    fail(".format.decimal must be '.' or ','");
  }
  if (std::string_view("0123456789+-.eE\"'#\r").find(format.separator) != npos) {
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

// Gives each category its own feature, and names them all.
std::vector<Feature> name_features(const Sheet& sheet, std::vector<std::string>& names) {
  std::vector<Feature> features;
  for (const auto& [column, asked] : sheet.features) {
    const Classes* const classes = sheet.fields[column].classes.get();
    for (std::size_t i = 0; i < (classes == nullptr || asked ? 1 : classes->names.size()); ++i) {
      const int label = asked.value_or(static_cast<int>(i));
      features.push_back({column, label});
      names.push_back(sheet.name_of(column));
      if (classes != nullptr) names.back() += '=' + classes->names[static_cast<std::size_t>(label)];
    }
  }
  return features;
}

// Widens the rows in place, from the last number back, so that none is overwritten before it moves.
void insert_categories(const Sheet& sheet, std::span<const Feature> features, Elements& x) {
  const std::size_t rows = x.shape[0], size = x.type.size;
  const FileLimits& limits = sheet.text.limits;
  const double fill = sheet.options.bad_cells.fill.value_or(0);
  if (std::ssize(features) > limits.columns ||
      std::cmp_greater(rows * features.size() * size, std::int64_t{limits.decompressed_bytes})) {
    sheet.text.fail("its categories make {} features in {} rows, which is over {}; .ignore any IDs",
                    features.size(), rows, "FileLimits::columns or decompressed_bytes");
  }
  unsigned char* const start = x.resize(rows * features.size(), 0);
  const unsigned char* from = start + rows * x.shape[1] * size;
  for (std::size_t i = rows * features.size(); i-- > 0;) {
    const Feature& feature = features[i % features.size()];
    const Classes* const classes = sheet.fields[feature.column].classes.get();
    if (classes == nullptr) {
      std::memmove(start + i * size, from -= size, size);
    } else {
      const int label = classes->labels[i / features.size()];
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
  csv::Sheet sheet{{file, options.limits, options.format.encoding}, options};
  find_layout(sheet, take_sample(sheet));
  select_columns(sheet);
  read_rows(sheet, out);
  for (std::size_t column = 0; column < sheet.fields.size(); ++column) {
    csv::Classes* const classes = sheet.fields[column].classes.get();
    if (classes == nullptr) continue;
    classes->finish(out.x.shape[0]);
    if (classes->names.empty()) sheet.text.fail("column {} has no values; .ignore it", column + 1);
    if (sheet.fields[column].role == csv::Role::target)
      csv::take_classes(sheet.text, *classes, out);
  }
  if (sheet.targets.size() == 1 && out.labels.empty()) out.labels = csv::targets_as_labels(out.y);
  const auto features = csv::name_features(sheet, out.feature_names);
  const bool has_categories = features.size() > out.x.shape[1];
  if (has_categories) csv::insert_categories(sheet, features, out.x);
  if (!has_categories && sheet.names.empty()) out.feature_names.clear();
  if (options.bad_cells.lines != nullptr) *options.bad_cells.lines = std::move(sheet.bad_lines);
}

void read_csv_into(const FileOrBytes& file, const CsvOptions& options, Elements& out) {
  ElementsOf<float> no_targets;
  TableParts parts{out, no_targets};
  const auto& [columns, ignore, format, bad_cells, limits] = options;
  read_table_into(file, {{}, columns, ignore, {}, {}, format, bad_cells, limits}, parts);
}

}  // namespace kinglet::detail
