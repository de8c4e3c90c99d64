#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/data/csv/record.hpp"

namespace kinglet::detail::csv {

// Numbers the classes of a target column.
class Classes {
 public:
  // With names, no others are known. Unless the caller has declared that the column holds
  // classes, a number, or a name that is nearly another, is taken for a slip.
  Classes(const std::vector<std::string>& names, bool is_declared);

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
  bool is_declared_;
  std::map<std::string, int, std::less<>> by_name_;
  std::map<std::string, int, std::less<>> by_text_;
  std::map<std::string, std::string> by_loose_name_;
};

}  // namespace kinglet::detail::csv
