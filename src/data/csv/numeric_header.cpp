// Headers that hold numbers: pandas' default names, years, wavelengths.

#include <cmath>
#include <set>

#include "src/data/csv/layout.hpp"

namespace kinglet::detail::csv {
namespace {

bool is_whole(const Cell& cell) {
  return cell.text.find_first_not_of("-0123456789") == std::string_view::npos;
}

// Whether most of the values are fractions or text, which a whole number would not stand above.
bool lacks_whole_numbers(std::vector<Cell> column) {
  std::erase_if(column, [](const Cell& cell) { return cell.content == Content::missing; });
  return 2 * std::ranges::count_if(column, is_whole) < std::ssize(column);
}

// How the numbers among some cells go on.
struct Series {
  explicit Series(std::span<const Cell> cells) {
    std::vector<double> values;
    for (const Cell& cell : cells) {
      if (const auto value = value_of<double>(cell.text)) values.push_back(*value);
    }
    size = values.size();
    is_even = size > 2;
    are_years = size > 0;
    for (std::size_t i = 0; i < size; ++i) {
      are_years =
          are_years && values[i] >= 1800 && values[i] < 2200 && values[i] == std::floor(values[i]);
      if (i == 0) continue;
      const double step = values[i] - values[i - 1];
      const double ratio = step / (values[1] - values[0]);
      is_monotonic = is_monotonic && ratio > 0;
      is_even = is_even && std::abs(ratio - 1) < 1e-6;
    }
  }

  std::size_t size;
  bool is_monotonic = true;
  bool is_even;
  bool are_years;
};

// pandas names columns 0, 1, 2 and so on, after an empty cell if it writes its index.
bool counts_columns(const Record& row, std::size_t first) {
  const std::size_t extent = row.extent();
  for (std::size_t i = 0; i < extent; ++i) {
    if (row.cells[i].text != (i < first ? "" : std::to_string(i - first))) return false;
  }
  return extent > first;
}

}  // namespace

IsHeader numbers_as_header(std::span<const Record> rows) {
  const Record& top = rows[0];
  const auto below = rows.subspan(1);
  if (below.empty()) return IsHeader::no;
  if (counts_columns(top, 1) && column_of(below, 0).filled() > 0) return IsHeader::yes;

  std::size_t unlike = 0;  // whole numbers above others
  bool has_name = false;
  bool has_new_class = false;
  for (std::size_t i = 0; i < top.cells.size(); ++i) {
    const Record column = column_of(below, i);
    if (top.cells[i].content == Content::number) {
      unlike += is_whole(top.cells[i]) && lacks_whole_numbers(column.cells) ? 1U : 0U;
    } else if (top.cells[i].content == Content::text || column.count(Content::text) > 0) {
      std::set<std::string_view> values;
      for (const Cell& cell : column.cells) values.insert(cell.text);
      if (values.contains(top.cells[i].text)) return IsHeader::no;
      has_name = true;
      has_new_class = has_new_class || 2 * values.size() <= below.size();
    }
  }
  const Series series(top.cells);
  const bool stands_out = unlike == series.size;
  if (counts_columns(top, 0) && unlike > 0) {
    // A function of time may well start with the row 0,1.
    const bool is_short =
        series.size == 1 ||
        (series.size == 2 && (!stands_out || Series(column_of(rows, 0).cells).is_monotonic));
    return is_short ? IsHeader::maybe : IsHeader::yes;
  }
  const auto count_below = [&](bool Series::* has) {
    return std::ranges::count_if(below, [&](const Record& row) { return Series(row.cells).*has; });
  };
  const bool are_years = series.are_years && (series.size > 1 || stands_out) &&
                         2 * count_below(&Series::are_years) < std::ssize(below);
  const bool counts_up = series.is_even && count_below(&Series::is_even) == 0 &&
                         count_below(&Series::is_monotonic) < std::ssize(below) &&
                         (series.size > 3 || has_name || stands_out || counts_columns(top, 0));
  const bool are_labels =
      has_name && series.size > 1 && (has_new_class || (stands_out && below.size() > 1));
  const bool may_be = series.is_monotonic && (are_years || counts_up || are_labels);
  return may_be ? IsHeader::maybe : IsHeader::no;
}

}  // namespace kinglet::detail::csv
