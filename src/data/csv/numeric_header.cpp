// Headers that hold numbers: pandas' default names, years, wavelengths.

#include <cmath>
#include <set>

#include "src/data/csv/layout.hpp"

namespace kinglet::detail::csv {
namespace {

bool is_whole(const Cell& cell) {
  return cell.text.find_first_not_of("-0123456789") == std::string_view::npos;
}

// The share of whole numbers among a column's values, or 1 if it has none.
double share_of_whole(std::vector<Cell> column) {
  std::erase_if(column, [](const Cell& cell) { return cell.content == Content::missing; });
  const auto whole = static_cast<double>(std::ranges::count_if(column, is_whole));
  return column.empty() ? 1 : whole / static_cast<double>(column.size());
}

// How the numbers among some cells go on.
struct Series {
  explicit Series(std::span<const Cell> cells) {
    std::vector<double> values;
    for (const Cell& cell : cells) {
      if (const auto value = value_of<double>(cell.text)) values.push_back(*value);
    }
    size = values.size();
    if (size > 1) step = values[1] - values[0];
    is_even = size > 2;
    are_years = size > 0;
    for (std::size_t i = 0; i < size; ++i) {
      const double ratio = i == 0 ? 1 : (values[i] - values[i - 1]) / step;
      is_monotonic = is_monotonic && ratio > 0;
      is_even = is_even && std::abs(ratio - 1) < 1e-6;
      are_years = are_years && std::clamp(std::floor(values[i]), 1800.0, 2200.0) == values[i];
    }
  }

  std::size_t size;
  double step = 0;  // the first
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

  bool stands_out = true;  // whole numbers, each above fractions or text
  bool has_reals = false;  // a column with no whole number: pandas writes 2.0
  bool has_name = false;
  bool has_new_class = false;
  for (std::size_t i = 0; i < top.cells.size(); ++i) {
    const Record column = column_of(below, i);
    if (top.cells[i].content == Content::number) {
      const double share = share_of_whole(column.cells);
      stands_out = stands_out && is_whole(top.cells[i]) && share < 0.5;
      has_reals = has_reals || share == 0;
    } else if (top.cells[i].content == Content::text || column.count(Content::text) > 0) {
      std::set<std::string_view> values;
      for (const Cell& cell : column.cells) values.insert(cell.text);
      if (values.contains(top.cells[i].text)) return IsHeader::no;
      has_name = true;
      has_new_class = has_new_class || 2 * values.size() <= below.size();
    }
  }
  const Series series(top.cells);
  if (counts_columns(top, 0) && has_reals) {
    // A function of time may well start with the row 0,1.
    const bool is_short =
        series.size == 1 ||
        (series.size == 2 && (!stands_out || Series(column_of(rows, 0).cells).is_monotonic));
    return is_short ? IsHeader::maybe : IsHeader::yes;
  }
  const auto count_below = [&](bool Series::* has) {
    return std::ranges::count_if(below, [&](const Record& row) { return Series(row.cells).*has; });
  };
  const bool are_years = series.are_years && std::abs(series.step) <= 25 &&
                         (series.size > 1 || stands_out) &&
                         2 * count_below(&Series::are_years) < std::ssize(below);
  // Three numbers are often evenly spaced by chance.
  const bool is_telling =
      series.size > 3 || stands_out || counts_columns(top, 0) || (has_name && series.step == 1);
  const bool counts_up = series.is_even && is_telling && count_below(&Series::is_even) == 0 &&
                         count_below(&Series::is_monotonic) < std::ssize(below);
  const bool are_labels = has_name && series.size > 1 &&
                          ((has_new_class && series.step > 0) || (stands_out && below.size() > 1));
  const bool may_be = series.is_monotonic && (are_years || counts_up || are_labels);
  return may_be ? IsHeader::maybe : IsHeader::no;
}

}  // namespace kinglet::detail::csv
