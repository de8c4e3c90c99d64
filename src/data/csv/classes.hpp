#pragma once

#include <map>
#include <set>
#include <tuple>

#include "src/data/csv/record.hpp"

namespace kinglet::detail::csv {

// 1, 1.0 and 1.000e+00 are one class, as are 1.5 and 1,50. Codes such as 007 and 1E3 keep their
// spelling, and so does 1,000, which may be a thousand.
inline std::string one_spelling(const std::string& name) {
  const std::size_t mark = name.find_first_of(".,");
  if (mark == npos ? !name.starts_with('+') : name[mark] == ',' && mark + 4 == name.size()) {
    return name;
  }
  if (const auto whole = value_of<std::int64_t>(name)) return std::to_string(*whole);
  const auto real = value_of<double>(name);
  return real ? fmt::format("{}", *real) : name;
}

// Numbers the classes of a target, or the categories of a feature.
class Classes {
 public:
  // Unless the caller has declared that the column holds classes, a number, or a name that is
  // nearly another, is taken for a slip.
  explicit Classes(bool is_declared) : is_declared_(is_declared) {}

  // Adds a name that the caller gives, and returns its label. Only those are then known.
  int list(const std::string& name) {
    const int label = static_cast<int>(names.size());
    if (!by_text_.emplace(normalized(name), label).second) {
      fail("read_table: .class_names or .features holds {} twice", in_quotes(name));
    }
    by_name_.emplace(one_spelling(normalized(name)), label);
    names.push_back(name);
    is_closed_ = true;
    return label;
  }

  void set_label(std::size_t row, int label) {
    (row < labels.size() ? labels[row] : labels.emplace_back()) = label;
  }

  // Labels a row, if that exact text has been met before.
  bool set_known(std::size_t row, std::string_view text) {
    const auto found = by_text_.find(text);
    if (found != by_text_.end()) set_label(row, found->second);
    return found != by_text_.end();
  }

  Reading<int> read(const Cell& cell) {
    const std::string text = name_in(cell);
    if (const auto known = by_text_.find(text); known != by_text_.end()) return {known->second};
    if (text.empty()) return {.fault = "is empty"};
    // 3.10 may be a version, and in quotes it is.
    const bool may_be_code =
        text.find_first_not_of(".0123456789") == npos && !value_of<std::int64_t>(text);
    const std::string name = may_be_code && cell.quote != 0 ? text : one_spelling(text);
    if (by_name_.contains(name)) {
      if (!may_be_code || is_closed_) return {by_text_[text] = by_name_[name]};
      return {.doubt = "may respell an earlier value; list them all in .class_names or .features"};
    }
    if (is_closed_) return {.fault = "is none of the classes " + list_names(names)};
    if (is_missing(name)) {
      return {.fault = "stands for a missing value (if not, give .class_names, .features)"};
    }
    if (!is_declared_) {
      const std::string remedy = " (if it is a class of its own, set .classes)";
      if (is_amount(name)) return {.doubt = fmt::format("{}, or set .classes", is_an_amount)};
      if (value_of<double>(name)) return {.fault = "is a number among names" + remedy};
      // Single letters, as in a set of handwriting, do differ by case.
      const std::string loose = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
      const std::string& first = by_loose_name_.emplace(loose, name).first->second;
      if (first != name && loose.size() > 1)
        return {.fault = "is nearly " + in_quotes(first) + remedy};
    }
    if (names.size() == std::numeric_limits<int>::max()) fail("read_table: too many classes");
    names.push_back(name);
    return {by_text_[text] = by_name_[name] = static_cast<int>(names.size() - 1)};
  }

  // Puts the names in their final order, and renumbers the labels to match.
  void finish(std::size_t rows) {
    labels.resize(rows);
    if (is_closed_) return;
    // Numbers go by value and before names, which go by their bytes, as scikit-learn sorts either.
    // A name that only dropped rows had is left out.
    std::set<std::tuple<bool, double, std::string, std::size_t>> order;
    for (const int label : std::set(labels.begin(), labels.end())) {
      if (label < 0) continue;
      const auto index = static_cast<std::size_t>(label);
      const auto value = value_of<double>(names[index]);
      order.emplace(!value, value.value_or(0), names[index], index);
    }
    std::vector<int> renumbered(names.size());
    names.clear();
    for (const auto& [is_name, value, name, index] : order) {
      renumbered[index] = static_cast<int>(names.size());
      names.push_back(name);
    }
    for (int& label : labels)
      label = label < 0 ? label : renumbered[static_cast<std::size_t>(label)];
  }

  std::vector<std::string> names;
  std::vector<int> labels;  // of each row that was kept; -1 where a category was filled

 private:
  bool is_declared_, is_closed_ = false;
  std::map<std::string, int, std::less<>> by_text_, by_name_;
  std::map<std::string, std::string> by_loose_name_;
};

}  // namespace kinglet::detail::csv
