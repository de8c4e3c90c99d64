// Headers that hold numbers: pandas' default names, years, wavelengths.

#include <cmath>
#include <set>

#include "src/data/csv/sheet.hpp"

namespace kinglet::detail::csv {
namespace {

bool is_whole(const Cell& cell) {
  return !cell.text.empty() && cell.text.find_first_not_of("-0123456789") == npos;
}

// How the numbers among some cells go on.
struct Series {
  explicit Series(std::span<const Cell> cells) {
    double last = 0;
    for (const Cell& cell : cells) {
      const auto value = value_of<double>(cell.text);
      if (!value) continue;
      if (++size == 2) step = *value - last;
      const double ratio = size == 1 ? 1 : (*value - last) / step;
      is_monotonic = is_monotonic && ratio > 0;
      is_even = is_even && std::abs(ratio - 1) < 1e-6;
      are_years = are_years && std::clamp(std::floor(*value), 1800.0, 2200.0) == *value;
      last = *value;
    }
    is_even = is_even && size > 2;
    are_years = are_years && size > 0;
  }

  std::size_t size = 0;
  double step = 0;  // the first
  bool is_monotonic = true, is_even = true, are_years = true;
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

std::optional<bool> numbers_as_header(std::span<const Record> rows) {
  const Record& top = rows[0];
  const auto below = rows.subspan(1);
  if (below.empty()) return false;
  if (counts_columns(top, 1) && column_of(below, 0).filled() > 0) return true;

  bool stands_out = true;  // whole numbers, each above fractions or text
  bool has_reals = false;  // a column with no whole number: pandas writes 2.0
  bool has_name = false;
  bool has_new_class = false;
  for (std::size_t i = 0; i < top.cells.size(); ++i) {
    const Record column = column_of(below, i);
    if (top.cells[i].content == Content::number) {
      const auto whole = static_cast<std::size_t>(std::ranges::count_if(column.cells, is_whole));
      const std::size_t present = column.cells.size() - column.count(Content::missing);
      stands_out = stands_out && is_whole(top.cells[i]) && 2 * whole < present;
      has_reals = has_reals || (whole == 0 && present > 0);
    } else if (top.cells[i].content == Content::text || column.count(Content::text) > 0) {
      std::set<std::string_view> values;
      for (const Cell& cell : column.cells) values.insert(cell.text);
      if (values.contains(top.cells[i].text)) return false;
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
    return is_short ? std::nullopt : std::optional(true);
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
  return may_be ? std::nullopt : std::optional(false);
}

}  // namespace kinglet::detail::csv
