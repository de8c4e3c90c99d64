#include "src/data/csv/sheet.hpp"

namespace kinglet::detail::csv {
namespace {

std::string key_of(std::string_view name) { return lower_case(normalized(trimmed(name))); }

struct Selector {
  void select(const TableOptions& options) {
    for (std::size_t i = 0; i < fields.size(); ++i) by_name[key_of(sheet.name_of(i))].push_back(i);
    for (const Column& column : options.ignore.list) take(find(column), Role::ignored);
    for (const Column& column : options.target.list) take(find(column), Role::target);
    for (const Column& column : options.categories.list) categories_of(find(column));
    for (const Column& column : options.features.list) {
      if (!column.name || !take_category(*column.name)) take(find(column), Role::feature);
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const bool is_left = options.features.list.empty() && fields[i].role < Role::ignored;
      if (is_left && (fields[i].role == Role::data || fields[i].classes)) take(i, Role::feature);
      if (is_left && fields[i].role == Role::unnamed) {
        text.fail("its unnamed first column may be data or an index; set .ignore = 0, or list it");
      } else if (fields[i].classes && fields[i].role != Role::feature) {
        text.fail("{} has .categories, but is not among the features", in_quotes(sheet.name_of(i)));
      }
    }
    if (sheet.features.empty()) text.fail("no column is left to read as features");
    if (sheet.targets.size() != 1) return;
    Field& target = fields[sheet.targets[0]];
    if (!options.classes.value_or(!options.class_names.empty() || target.holds_text)) return;
    target.classes = std::make_unique<Classes>(options.classes.has_value());
    for (const std::string& name : options.class_names) target.classes->list(name);
  }

  Classes& categories_of(std::size_t column) {
    if (!fields[column].classes) fields[column].classes = std::make_unique<Classes>(true);
    return *fields[column].classes;
  }

  // "city=Lima" is a value of the column "city", unless a column has that whole name.
  bool take_category(const std::string& feature) {
    std::size_t end = feature.size();
    while (end != npos && !by_name.contains(key_of(feature.substr(0, end)))) {
      end = feature.substr(0, end).rfind('=');
    }
    if (end >= feature.size()) return false;
    const std::size_t column = find_name(feature.substr(0, end));
    const int label = categories_of(column).list(feature.substr(end + 1));
    if (label == 0) take(column, Role::feature);
    if (label > 0) sheet.features.push_back({column});
    sheet.features.back().label = label;
    return true;
  }

  void take(std::size_t column, Role role) {
    if (std::exchange(fields[column].role, role) >= Role::ignored) {
      text.fail("the options give the column {} twice", in_quotes(sheet.name_of(column)));
    }
    if (role == Role::feature) sheet.features.push_back({column});
    if (role == Role::target) sheet.targets.push_back(column);
  }

  [[nodiscard]] std::size_t find(const Column& column) const {
    if (column.name) return find_name(*column.name);
    const std::int64_t width = std::ssize(fields), index = column.index;
    if (index < -width || index >= width) {
      text.fail("it has {} columns, so none has the index {}; they count from 0", width, index);
    } else if (index < 0 && sheet.ends_empty && sheet.names.empty()) {
      text.fail("its rows end in a separator, so {} is unclear; give the index from 0", index);
    }
    return static_cast<std::size_t>(index < 0 ? index + width : index);
  }

  // Case matters only where it tells two columns apart.
  [[nodiscard]] std::size_t find_name(const std::string& name) const {
    const auto alike = by_name.find(key_of(name));
    if (alike == by_name.end()) {
      text.fail("it has no column {}; it has {}", in_quotes(name),
                sheet.names.empty() ? "no header, so give an index, or set .format.header"
                                    : list_names(sheet.names));
    }
    std::vector<std::size_t> found = alike->second;
    std::erase_if(found, [&](std::size_t i) { return sheet.name_of(i) != name; });
    if (found.empty()) found = alike->second;
    if (found.size() == 1) return found[0];
    text.fail("the columns with the indices {} and {} are both named {}; give one of those",
              found[0], found[1], in_quotes(name));
  }

  Sheet& sheet;
  const TextFile& text = sheet.text;
  std::vector<Field>& fields = sheet.fields;
  std::map<std::string, std::vector<std::size_t>> by_name = {};
};

}  // namespace

void select_columns(Sheet& sheet) { Selector{sheet}.select(sheet.options); }

}  // namespace kinglet::detail::csv
