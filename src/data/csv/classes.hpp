#pragma once

#include <map>

#include "src/data/csv/record.hpp"

namespace kinglet::detail::csv {

// Numbers the classes of a target, or the categories of a feature.
class Classes {
 public:
  // With names, no others are known. Unless the caller has declared that the column holds
  // classes, a number, or a name that is nearly another, is taken for a slip.
  Classes(const std::vector<std::string>& given, bool is_declared);

  // The label of a cell's exact text, if that has been met before.
  [[nodiscard]] std::optional<int> known(std::string_view text) const {
    const auto found = by_text_.find(text);
    return found == by_text_.end() ? std::nullopt : std::optional(found->second);
  }

  Reading<int> read(const Cell& cell);

  // Puts the names in their final order, and renumbers the labels to match.
  void finish();

  std::vector<std::string> names;
  std::vector<int> labels;  // of each row that was kept; -1 where a category was filled

 private:
  std::string fault_of_new(const std::string& name);

  bool is_closed_;
  bool is_declared_;
  std::map<std::string, int, std::less<>> by_text_;
  std::map<std::string, int> by_name_;
  std::map<std::string, std::string> by_loose_name_;
};

}  // namespace kinglet::detail::csv
