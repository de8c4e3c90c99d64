// The first byte chooses the options, and the rest is the file.

#include <kinglet/csv.hpp>

#include "tests/fuzz/arrays.hpp"

namespace kinglet::fuzz {
namespace {

CsvOptions options_from(unsigned bits) {
  CsvOptions options{.limits = small_data};
  options.format.separator = "\0,; "[bits & 3];
  if ((bits & 4) != 0) options.format.decimal = ',';
  if ((bits & 8) != 0) options.format.header = (bits & 4) == 0;
  if ((bits & 16) != 0) options.bad_cells.fill = -1;
  options.bad_cells.drop_rows = (bits & 32) != 0;
  if ((bits & 64) != 0) options.format.skip_lines = 1;
  return options;
}

void check_table(const Table<float>& table) {
  const std::size_t rows = table.x.shape().at(0);
  require(table.y.size() == rows && (table.labels.empty() || table.labels.size() == rows),
          "each row has a target");
  require(table.feature_names.empty() || table.feature_names.size() == table.x.shape().at(1),
          "each feature has a name");
  for (const int label : table.labels) {
    require(label >= 0 && (table.class_names.empty() || label < std::ssize(table.class_names)),
            "each label has a class");
  }
}

void check_categories(std::string_view input, TableOptions options) {
  options.categories = 0;
  const auto read = [&] { return read_table<float>(std::span(input), options); };
  const auto table = unless_refused(read);
  if (!table) return;
  check_table(*table);
  if (options.bad_cells.fill || options.bad_cells.drop_rows) return;
  options.features = table->feature_names;
  const auto again = unless_refused(read);
  require(!again || again->x.shape() != table->x.shape() || are_equal(again->x, table->x),
          "the features' names read the same values");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const kinglet::CsvOptions options = options_from(data[0]);
  const std::string_view input = text_of(data + 1, size - 1);
  check_reader(input, [&]<class T>(T, Source file) { return kinglet::read_csv<T>(file, options); });

  kinglet::TableOptions by_columns{
      .target = -1, .format = options.format, .bad_cells = options.bad_cells, .limits = small_data};
  if (data[0] >= 128) by_columns.target = "y";
  const auto table =
      unless_refused([&] { return kinglet::read_table<float>(std::span(input), by_columns); });
  if (table) check_table(*table);
  by_columns.format.encoding = data[0] >= 128 ? "SHIFT_JIS" : "";
  by_columns.format.comment_mark = data[0] >= 128 ? ';' : '\0';
  check_categories(input, by_columns);
  return 0;
}

}  // namespace kinglet::fuzz
