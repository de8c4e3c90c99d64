#include "src/data/csv/classes.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/data/csv/selection.hpp"

namespace kinglet::detail::csv {
namespace {

template <class T>
std::optional<T> value_of(std::string_view name) {
  auto plain = plain_number(name, '.', false);
  if (!plain) plain = plain_number(name, ',', false);
  T value = 0;
  if (!plain || !store_number(*plain, number_type<T>, reinterpret_cast<unsigned char*>(&value))) {
    return std::nullopt;
  }
  return value;
}

// 1, 1.0 and 1.000e+00 are one class, as are 1.5 and 1,50. Codes such as 007 and 1E3 keep their
// spelling, and so does 1,000, which may be a thousand.
std::string one_spelling(const std::string& name) {
  const std::size_t mark = name.find_first_of(".,");
  if (mark == std::string::npos ? !name.starts_with('+')
                                : name[mark] == ',' && mark + 4 == name.size()) {
    return name;
  }
  if (const auto whole = value_of<std::int64_t>(name)) return std::to_string(*whole);
  const auto real = value_of<double>(name);
  return real ? fmt::format("{}", *real) : name;
}

}  // namespace

Classes::Classes(const std::vector<std::string>& names, bool is_declared)
    : names_(names), is_closed_(!names.empty()), is_declared_(is_declared) {
  for (const std::string& name : names) {
    if (!by_name_.emplace(one_spelling(composed(name)), static_cast<int>(by_name_.size())).second) {
      fail("read_table: .class_names holds {} twice", in_quotes(name));
    }
  }
}

Classes::Reading Classes::read(const Cell& cell) {
  const std::string name = one_spelling(name_in(cell));
  auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    if (name.empty()) return {.fault = "is empty"};
    if (is_closed_) return {.fault = "is none of the classes " + list_names(names_)};
    if (is_missing(name)) {
      return {.fault = "stands for a missing value (if it is a class, give .class_names)"};
    }
    if (!is_declared_ && value_of<double>(name)) {
      return {.fault = "is a number among names (if it is a class, set .classes)"};
    }
    // Single letters, as in a set of handwriting, do differ by case.
    const std::string loose = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
    if (!is_declared_ && loose.size() > 1) {
      const auto [other, is_new] = by_loose_name_.emplace(loose, name);
      if (!is_new) {
        return {.fault = fmt::format("is nearly {} (if they are two classes, set .classes)",
                                     in_quotes(other->second))};
      }
    }
    if (names_.size() == std::numeric_limits<int>::max()) fail("read_table: too many classes");
    found = by_name_.emplace(name, static_cast<int>(names_.size())).first;
    names_.push_back(name);
  }
  if (cell.quote == 0) by_text_.emplace(cell.text, found->second);
  return {found->second};
}

std::vector<std::string> Classes::finish(std::vector<int>& labels) {
  if (is_closed_) return std::move(names_);
  // Numbers go by value and before names, which go by their bytes, as scikit-learn sorts either.
  std::vector<std::tuple<bool, double, std::string, int>> order;
  for (const auto& [name, label] : by_name_) {
    const auto value = value_of<double>(name);
    order.emplace_back(!value, value.value_or(0), name, label);
  }
  std::ranges::sort(order);
  std::vector<int> renumbered(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    names_[place] = std::move(std::get<std::string>(order[place]));
    renumbered[static_cast<std::size_t>(std::get<int>(order[place]))] = static_cast<int>(place);
  }
  for (int& label : labels) label = renumbered[static_cast<std::size_t>(label)];
  return std::move(names_);
}

}  // namespace kinglet::detail::csv
