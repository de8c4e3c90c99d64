#pragma once

#include <string>
#include <vector>

#include "src/data/csv/sample.hpp"

namespace kinglet::detail::csv {

enum class Role : std::uint8_t {
  data,
  row_names,  // the index that pandas and R write
  unnamed,    // stands where an index would, but holds fractions
  blank       // has neither a name nor values
};

struct Layout {
  std::vector<Role> roles;         // of each column
  std::vector<std::string> names;  // of each column, or none
  std::size_t first_row = 0;       // of the data, among the sample's rows
  bool starts_with_text = false;   // the first column is one of text

  [[nodiscard]] std::string_view name(std::size_t column) const {
    return column < names.size() ? std::string_view(names[column]) : "";
  }
};

// Tells titles, a header and data apart. `wanted` is a name that the caller asks for, if any.
Layout find_layout(const Text& text, const Sample& sample, const CsvFormat& format,
                   const std::optional<std::string>& wanted);

}  // namespace kinglet::detail::csv
