#include "src/base/text.hpp"
#include "src/data/csv/layout.hpp"

namespace kinglet::detail::csv {
namespace {

class Selector {
 public:
  Selector(const TextFile& text, const Layout& layout)
      : text_(text), layout_(layout), is_taken_(layout.roles.size()) {
    for (std::size_t i = 0; i < is_taken_.size(); ++i)
      by_name_[lower_case(column_name(layout, i))].push_back(i);
  }

  Selection select(const TableOptions& options) {
    for (const Column& column : options.ignore.list) take(column);
    for (const Column& column : options.target.list) selection_.targets.push_back(take(column));
    for (const Column& column : options.categories.list) selection_.categories[find(column)];
    for (const Column& column : options.features.list) {
      if (!column.name || !take_category(*column.name)) selection_.features.push_back(take(column));
    }
    if (selection_.features.empty()) take_the_rest();
    for (const auto& [column, values] : selection_.categories) {
      if (std::ranges::count(selection_.features, column) > 0) continue;
      text_.fail(".categories gives the column {}, which is not among the features",
                 in_quotes(column_name(layout_, column)));
    }
    return std::move(selection_);
  }

 private:
  void take_the_rest() {
    for (std::size_t index = 0; index < is_taken_.size(); ++index) {
      if (is_taken_[index]) continue;
      if (layout_.roles[index] == Role::data || selection_.categories.contains(index)) {
        selection_.features.push_back(index);
      } else if (layout_.roles[index] == Role::unnamed) {
        text_.fail(
            "its first column has no name, and may be data or an index; set .ignore = 0, or "
            "list the columns to read");
      }
    }
    if (selection_.features.empty()) text_.fail("no column is left to read as features");
  }

  // "city=Lima" is a value of the column "city", unless a column has that whole name.
  bool take_category(const std::string& feature) {
    if (by_name_.contains(key_of(feature))) return false;
    std::size_t end = feature.rfind('=');
    while (end != std::string::npos && !by_name_.contains(key_of(feature.substr(0, end)))) {
      end = feature.substr(0, end).rfind('=');
    }
    if (end == std::string::npos) return false;
    const Column column(feature.substr(0, end));
    std::vector<std::string>& values = selection_.categories[find(column)];
    selection_.features.push_back(values.empty() ? take(column) : find(column));
    values.push_back(feature.substr(end + 1));
    return true;
  }

  std::size_t take(const Column& column) {
    const std::size_t index = find(column);
    if (is_taken_[index]) {
      text_.fail("the options give the column {} twice",
                 column.name ? in_quotes(*column.name) : std::to_string(index));
    }
    is_taken_[index] = true;
    return index;
  }

  static std::string key_of(std::string_view name) { return lower_case(normalized(trimmed(name))); }

  [[nodiscard]] std::size_t find(const Column& column) const {
    if (column.name) return find_name(*column.name);
    const std::int64_t width = std::ssize(is_taken_);
    if (column.index < -width || column.index >= width) {
      text_.fail("it has {} columns, so none has the index {}; they count from 0", width,
                 column.index);
    }
    if (column.index < 0 && layout_.ends_empty && layout_.names.empty()) {
      text_.fail(
          "its rows end in a separator, so the index {} may count from an empty column; give "
          "the column's index from 0",
          column.index);
    }
    return static_cast<std::size_t>(column.index < 0 ? column.index + width : column.index);
  }

  // Case matters only where it tells two columns apart.
  [[nodiscard]] std::size_t find_name(const std::string& name) const {
    const auto alike = by_name_.find(key_of(name));
    if (alike == by_name_.end() && layout_.names.empty()) {
      text_.fail("it has no header, so no column is named {}; give an index, or set .format.header",
                 in_quotes(name));
    }
    if (alike == by_name_.end()) {
      text_.fail("it has no column {}; it has {}", in_quotes(name), list_names(layout_.names));
    }
    std::vector<std::size_t> found = alike->second;
    std::erase_if(found, [&](std::size_t i) { return column_name(layout_, i) != name; });
    if (found.empty()) found = alike->second;
    if (found.size() == 1) return found[0];
    text_.fail("the columns with the indices {} and {} are both named {}; give one of those",
               found[0], found[1], in_quotes(name));
  }

  const TextFile& text_;
  const Layout& layout_;
  std::vector<bool> is_taken_;
  std::map<std::string, std::vector<std::size_t>> by_name_;
  Selection selection_;
};

}  // namespace

Selection select_columns(const TextFile& text, const Layout& layout, const TableOptions& options) {
  return Selector(text, layout).select(options);
}

std::string column_name(const Layout& layout, std::size_t column) {
  return layout.names.empty() ? fmt::format("[{}]", column) : layout.names[column];
}

std::string list_names(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), most))) {
    list += (list.empty() ? "" : ", ") + in_quotes(name);
  }
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

}  // namespace kinglet::detail::csv
