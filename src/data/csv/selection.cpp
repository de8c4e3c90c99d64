#include "src/data/csv/selection.hpp"

#include <map>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"

namespace kinglet::detail::csv {
namespace {

class ColumnFinder {
 public:
  ColumnFinder(const Text& text, const Layout& layout) : text_(text), layout_(layout) {}

  std::size_t find(const Column& column) {
    if (column.name) return find_name(*column.name);
    const std::int64_t width = std::ssize(layout_.roles);
    if (column.index < -width || column.index >= width) {
      text_.fail(fmt::format("it has {} columns, so none has the index {}; they count from 0",
                             width, column.index));
    }
    return static_cast<std::size_t>(column.index < 0 ? column.index + width : column.index);
  }

 private:
  // Case matters only where it tells two columns apart.
  std::size_t find_name(const std::string& name) {
    if (layout_.names.empty()) {
      text_.fail(
          fmt::format("it has no header, so no column is named {}; give an index, or set "
                      ".format.header",
                      in_quotes(name)));
    }
    if (by_name_.empty()) {
      for (std::size_t i = 0; i < layout_.names.size(); ++i) {
        by_name_[lower_case(layout_.names[i])].push_back(i);
      }
    }
    const std::vector<std::size_t>& alike = by_name_[lower_case(composed(trimmed(name)))];
    std::vector<std::size_t> found = alike;
    std::erase_if(found, [&](std::size_t i) { return layout_.names[i] != name; });
    if (found.empty()) found = alike;
    if (found.empty()) {
      text_.fail(fmt::format("it has no column {}; it has {}", in_quotes(name),
                             list_names(layout_.names)));
    }
    if (found.size() > 1) {
      text_.fail(
          fmt::format("the columns with the indices {} and {} are both named {}; give one "
                      "of those",
                      found[0], found[1], in_quotes(name)));
    }
    return found[0];
  }

  const Text& text_;
  const Layout& layout_;
  std::map<std::string, std::vector<std::size_t>> by_name_;
};

}  // namespace

Selection select_columns(const Text& text, const Layout& layout, const TableOptions& options) {
  ColumnFinder finder(text, layout);
  std::vector<bool> is_taken(layout.roles.size());
  const auto take = [&](const Columns& columns) {
    std::vector<std::size_t> indices;
    for (const Column& column : columns.list) {
      const std::size_t index = indices.emplace_back(finder.find(column));
      if (is_taken[index]) {
        text.fail(fmt::format("the options give the column {} twice",
                              column.name ? in_quotes(*column.name) : std::to_string(index)));
      }
      is_taken[index] = true;
    }
    return indices;
  };
  take(options.ignore);
  Selection selection{take(options.features), take(options.target)};
  if (!selection.features.empty()) return selection;

  if (layout.roles[0] == Role::unnamed && !is_taken[0]) {
    text.fail(
        "its first column has no name, and may be data or an index; set .ignore = 0, or "
        "list the columns to read");
  }
  for (std::size_t index = 0; index < is_taken.size(); ++index) {
    if (!is_taken[index] && layout.roles[index] == Role::data) selection.features.push_back(index);
  }
  if (selection.features.empty()) text.fail("no column is left to read as features");
  return selection;
}

std::optional<std::string> first_name(const TableOptions& options) {
  for (const Columns* columns : {&options.target, &options.features, &options.ignore}) {
    for (const Column& column : columns->list) {
      if (column.name) return column.name;
    }
  }
  return std::nullopt;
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
