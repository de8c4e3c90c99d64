#include "src/data/csv/classes.hpp"

#include <set>
#include <tuple>

#include "src/base/text.hpp"
#include "src/data/csv/layout.hpp"

namespace kinglet::detail::csv {
namespace {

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

Classes::Classes(const std::vector<std::string>& given, bool is_declared)
    : names(given), is_closed_(!given.empty()), is_declared_(is_declared) {
  for (const std::string& name : given) {
    const int label = static_cast<int>(by_text_.size());
    if (!by_text_.emplace(normalized(name), label).second) {
      fail("read_table: .class_names or .features holds {} twice", in_quotes(name));
    }
    by_name_.emplace(one_spelling(normalized(name)), label);
  }
}

Reading<int> Classes::read(const Cell& cell) {
  const std::string text = name_in(cell);
  if (const auto label = known(text)) return {label};
  if (text.empty()) return {.fault = "is empty"};
  // 3.10 may be a version, and in quotes it is.
  const bool may_be_code =
      text.find_first_not_of(".0123456789") == std::string::npos && !value_of<std::int64_t>(text);
  const std::string name = may_be_code && cell.quote != 0 ? text : one_spelling(text);
  const bool is_new = !by_name_.contains(name);
  if (!is_new && may_be_code && !is_closed_) {
    return {.doubt = "may respell an earlier value; list them all in .class_names or .features"};
  }
  if (is_new && !is_declared_ && !is_closed_ && is_amount(name)) {
    return {.doubt = fmt::format("{}, or set .classes", is_an_amount)};
  }
  if (is_new) {
    if (std::string fault = fault_of_new(name); !fault.empty()) return {.fault = std::move(fault)};
    by_name_.emplace(name, static_cast<int>(names.size()));
    names.push_back(name);
  }
  return {by_text_[text] = by_name_[name]};
}

std::string Classes::fault_of_new(const std::string& name) {
  if (is_closed_) return "is none of the classes " + list_names(names);
  if (is_missing(name)) return "stands for a missing value (if not, give .class_names, .features)";
  if (names.size() == std::numeric_limits<int>::max()) fail("read_table: too many classes");
  if (is_declared_) return "";
  if (value_of<double>(name)) return "is a number among names (if it is a class, set .classes)";
  // Single letters, as in a set of handwriting, do differ by case.
  const std::string loose = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
  const auto [other, is_new] = by_loose_name_.emplace(loose, name);
  if (is_new || loose.size() < 2) return "";
  return fmt::format("is nearly {} (if they are two classes, set .classes)",
                     in_quotes(other->second));
}

void Classes::finish() {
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
  for (int& label : labels) label = label < 0 ? label : renumbered[static_cast<std::size_t>(label)];
}

}  // namespace kinglet::detail::csv
