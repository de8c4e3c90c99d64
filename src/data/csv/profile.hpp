#pragma once

#include <vector>

#include "src/data/csv/sample.hpp"

namespace kinglet::detail::csv {

// What the bulk of a sample's rows look like, to compare its first rows with.
class Profile {
 public:
  explicit Profile(const Sample& sample);

  // The columns, up to the last that holds anything.
  [[nodiscard]] std::size_t width() const { return is_numeric_.size(); }
  [[nodiscard]] bool is_numeric(std::size_t column) const;
  [[nodiscard]] bool is_empty(std::size_t column) const;

  // The first cell that is text where the others have numbers.
  [[nodiscard]] std::optional<std::size_t> misplaced_text(const SampleRow& row) const;

  // Too much like data to be passed over as a title.
  [[nodiscard]] bool is_data(const SampleRow& row) const;

  // Has no number where the others do, and a name for most columns.
  [[nodiscard]] bool is_header(const SampleRow& row) const;

  // R's write.table leaves the column of row names out of the header.
  [[nodiscard]] bool lacks_row_names(const SampleRow& row) const;

 private:
  [[nodiscard]] bool has_number_in_place(const SampleRow& row) const;

  std::size_t cells_;
  std::vector<bool> is_numeric_;
  std::vector<bool> is_empty_;
  bool may_have_row_names_ = false;
};

std::size_t filled_cells(const Record& row);

}  // namespace kinglet::detail::csv
