#pragma once

#include <set>

#include "src/data/csv/sheet.hpp"

namespace kinglet::detail::csv {

// What the bulk of a sample's rows look like, to compare its first rows with.
struct Profile {
  Profile(const Sheet& sheet, std::size_t usual_cells) : cells(usual_cells) {
    std::vector<Record> bulk = sheet.sample;
    std::erase_if(bulk, [&](const Record& row) { return row.cells.size() != cells; });
    if (std::ranges::any_of(bulk, &Record::has_numbers))
      std::erase_if(bulk, [](const Record& row) { return !row.has_numbers(); });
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
    bool count_up = bulk.size() > 2 && sheet.dialect.separator != ',';
    for (const Cell& cell : column_of(bulk, 0).cells) {
      names.insert(cell.text);
      are_quoted = are_quoted && cell.quote != 0;
      count_up = count_up && cell.text == std::to_string(names.size());
    }
    may_have_row_names = names.size() == bulk.size() && (are_quoted || count_up);
  }

  // The first cell of that content in a column of numbers.
  [[nodiscard]] std::optional<std::size_t> among_numbers(const Record& row, Content content) const {
    for (std::size_t column = 0; column < std::min(row.cells.size(), width); ++column) {
      if (is_numeric[column] && row.cells[column].content == content) return column;
    }
    return std::nullopt;
  }

  // Too much like data to be passed over as a title.
  [[nodiscard]] bool is_data(const Record& row) const {
    if (row.filled() == 1 && row.count(Content::text) == 1) return false;
    if (row.count(Content::text) == 0) return true;
    return row.cells.size() >= width && row.extent() <= cells &&
           (!among_numbers(row, Content::text) || row.cells[0].content == Content::number);
  }

  // Has no number where the others do, and a name for most columns.
  [[nodiscard]] bool is_header(const Record& row) const {
    if (lacks_row_names(row)) return true;
    if (among_numbers(row, Content::number) || !among_numbers(row, Content::text)) return false;
    const std::size_t named = row.filled() + (row.cells[0].text.empty() && !is_empty[0] ? 1 : 0);
    const auto used = static_cast<std::size_t>(std::ranges::count(is_empty, false));
    return row.cells.size() >= width && row.extent() <= cells && named > used / 2;
  }

  // R's write.table leaves the column of row names out of the header.
  [[nodiscard]] bool lacks_row_names(const Record& row) const {
    return may_have_row_names && row.cells.size() + 1 == width &&
           row.count(Content::text) == row.cells.size();
  }

  std::size_t cells;
  std::size_t width = 1;         // the columns, up to the last that holds anything
  std::vector<bool> is_numeric;  // all of them, in a table that has no numbers
  std::vector<bool> is_empty;
  bool has_numbers = false;
  bool may_have_row_names = false;
};

}  // namespace kinglet::detail::csv
