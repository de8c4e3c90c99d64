#pragma once

#include "src/data/csv/classes.hpp"
#include "src/data/csv/layout.hpp"

namespace kinglet::detail::csv {

struct Rows {
  std::size_t count = 0;
  std::map<std::size_t, Classes> classes;  // by column: the categories, and a target of classes
  std::vector<std::size_t> bad_lines;
};

// Reads the data. The numeric features go to `out.x`, and numeric targets to `out.y`.
Rows read_rows(TextFile& text, const Layout& layout, const Selection& selection,
               const TableOptions& options, TableParts& out);

}  // namespace kinglet::detail::csv
