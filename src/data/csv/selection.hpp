#pragma once

#include <vector>

#include "src/data/csv/layout.hpp"

namespace kinglet::detail::csv {

// The columns to read, as indices in the file.
struct Selection {
  std::vector<std::size_t> features;
  std::vector<std::size_t> targets;
};

Selection select_columns(const Text& text, const Layout& layout, const TableOptions& options);

// The first name among the options' columns.
std::optional<std::string> first_name(const TableOptions& options);

// As in `"a", "b" and 30 more`.
std::string list_names(std::span<const std::string> names);

}  // namespace kinglet::detail::csv
