#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/io/csv/record.hpp"

namespace kinglet::detail::csv {

// Numbers the classes of a target column.
class Classes {
 public:
  // With names, no others are known. Without `takes_numbers`, a number is no class.
  Classes(const std::vector<std::string>& names, bool takes_numbers);

  // The label of a cell's exact text, if that has been met before.
  [[nodiscard]] std::optional<int> known(std::string_view text) const {
    const auto found = by_text_.find(text);
    return found == by_text_.end() ? std::nullopt : std::optional(found->second);
  }

  struct Reading {
    std::optional<int> label = {};
    std::string fault = {};
  };
  Reading read(const Cell& cell);

  // Returns the names in their final order, and renumbers the labels to match.
  std::vector<std::string> finish(std::vector<int>& labels);

 private:
  std::vector<std::string> names_;
  bool is_closed_;
  bool takes_numbers_;
  std::map<std::string, int, std::less<>> by_name_;
  std::map<std::string, int, std::less<>> by_text_;
};

}  // namespace kinglet::detail::csv
