#include <set>

#include "src/data/csv/layout.hpp"

namespace kinglet::detail::csv {

Profile::Profile(const Sample& sample) : cells(sample.width) {
  std::vector<Record> bulk = sample.rows;
  std::erase_if(bulk, [&](const Record& row) { return row.cells.size() != cells; });
  const auto lacks_numbers = [](const Record& row) { return row.count(Content::number) == 0; };
  if (!std::ranges::all_of(bulk, lacks_numbers)) std::erase_if(bulk, lacks_numbers);
  for (const Record& row : bulk) width = std::max(width, row.extent());
  for (std::size_t column = 0; column < cells; ++column) {
    const Record all = column_of(bulk, column);
    is_numeric.push_back(all.count(Content::number) >=
                         std::max<std::size_t>(all.count(Content::text), 1));
    is_empty.push_back(all.extent() == 0);
    has_numbers = has_numbers || is_numeric.back();
  }
  if (!has_numbers) std::fill_n(is_numeric.begin(), width, true);

  std::set<std::string_view> names;
  bool are_quoted = true;
  bool count_up = bulk.size() > 2 && sample.dialect.separator != ',';
  for (const Cell& cell : column_of(bulk, 0).cells) {
    names.insert(cell.text);
    are_quoted = are_quoted && cell.quote != 0;
    count_up = count_up && cell.text == std::to_string(names.size());
  }
  may_have_row_names = names.size() == bulk.size() && (are_quoted || count_up);
}

std::optional<std::size_t> Profile::among_numbers(const Record& row, Content content) const {
  for (std::size_t column = 0; column < std::min(row.cells.size(), width); ++column) {
    if (is_numeric[column] && row.cells[column].content == content) return column;
  }
  return std::nullopt;
}

bool Profile::is_data(const Record& row) const {
  if (row.filled() == 1 && row.count(Content::text) == 1) return false;
  if (row.count(Content::text) == 0) return true;
  return row.cells.size() >= width && row.extent() <= cells &&
         (!among_numbers(row, Content::text) || row.cells[0].content == Content::number);
}

bool Profile::is_header(const Record& row) const {
  if (lacks_row_names(row)) return true;
  if (among_numbers(row, Content::number) || !among_numbers(row, Content::text)) return false;
  const std::size_t named = row.filled() + (row.cells[0].text.empty() && !is_empty[0] ? 1 : 0);
  const auto used = static_cast<std::size_t>(std::ranges::count(is_empty, false));
  return row.cells.size() >= width && row.extent() <= cells && named > used / 2;
}

bool Profile::lacks_row_names(const Record& row) const {
  return may_have_row_names && row.cells.size() + 1 == width &&
         row.count(Content::text) == row.cells.size();
}

}  // namespace kinglet::detail::csv
