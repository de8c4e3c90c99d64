#include "src/data/csv/profile.hpp"

#include <algorithm>
#include <set>

namespace kinglet::detail::csv {

Profile::Profile(const Sample& sample) : cells_(sample.width) {
  std::vector<const SampleRow*> bulk;
  for (const bool needs_numbers : {true, false}) {
    for (const SampleRow& row : sample.rows) {
      if (row.cells.size() != cells_ || (needs_numbers && row.count(Content::number) == 0))
        continue;
      bulk.push_back(&row);
    }
    if (!bulk.empty()) break;
  }
  std::size_t extent = 1;
  for (const SampleRow* row : bulk) extent = std::max(extent, row->extent());
  for (std::size_t column = 0; column < extent; ++column) {
    const auto count = [&](Content content) {
      return std::ranges::count(bulk, content, [&](auto* row) { return row->contents[column]; });
    };
    is_numeric_.push_back(count(Content::number) >=
                          std::max<std::ptrdiff_t>(count(Content::text), 1));
    is_empty_.push_back(
        std::ranges::all_of(bulk, [&](auto* row) { return row->cells[column].text.empty(); }));
  }
  if (std::ranges::count(is_numeric_, true) == 0) is_numeric_.assign(extent, true);

  std::set<std::string_view> names;
  bool are_quoted = true;
  bool count_up = bulk.size() > 2 && sample.dialect.separator != ',';
  for (const SampleRow* row : bulk) {
    names.insert(row->cells[0].text);
    are_quoted = are_quoted && row->cells[0].quote != 0;
    count_up = count_up && row->cells[0].text == std::to_string(names.size());
  }
  may_have_row_names_ = names.size() == bulk.size() && (are_quoted || count_up);
}

bool Profile::is_numeric(std::size_t column) const {
  return column < width() && is_numeric_[column];
}

bool Profile::is_empty(std::size_t column) const { return column >= width() || is_empty_[column]; }

std::optional<std::size_t> Profile::misplaced_text(const SampleRow& row) const {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (is_numeric(column) && row.contents[column] == Content::text) return column;
  }
  return std::nullopt;
}

bool Profile::has_number_in_place(const SampleRow& row) const {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (is_numeric(column) && row.contents[column] == Content::number) return true;
  }
  return false;
}

bool Profile::is_data(const SampleRow& row) const {
  if (filled_cells(row) == 1 && row.count(Content::text) == 1) return false;
  if (row.count(Content::text) == 0) return true;
  return row.cells.size() >= width() && row.extent() <= cells_ &&
         (!misplaced_text(row) || row.contents[0] == Content::number);
}

bool Profile::is_header(const SampleRow& row) const {
  if (lacks_row_names(row)) return true;
  if (has_number_in_place(row) || !misplaced_text(row)) return false;
  const std::size_t named = filled_cells(row) + (row.cells[0].text.empty() && !is_empty(0) ? 1 : 0);
  const auto used = static_cast<std::size_t>(std::ranges::count(is_empty_, false));
  return row.cells.size() >= width() && row.extent() <= cells_ && named > used / 2;
}

bool Profile::lacks_row_names(const SampleRow& row) const {
  return may_have_row_names_ && row.cells.size() + 1 == width() &&
         row.count(Content::text) == row.cells.size();
}

std::size_t filled_cells(const Record& row) {
  return static_cast<std::size_t>(
      std::ranges::count(row.cells, false, [](const Cell& cell) { return cell.text.empty(); }));
}

}  // namespace kinglet::detail::csv
