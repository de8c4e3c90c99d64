#include "src/data/csv/profile.hpp"

namespace kinglet::detail::csv {
namespace {

// The names among the options' columns, in lower case. "city=Lima" asks for "city" too.
std::set<std::string> names_in(const TableOptions& options) {
  std::set<std::string> names;
  for (const Columns* columns :
       {&options.target, &options.features, &options.ignore, &options.categories}) {
    for (const Column& column : columns->list) {
      if (!column.name) continue;
      const std::string name = lower_case(normalized(*column.name));
      names.insert({name, name.substr(0, name.find('=', 1))});
    }
  }
  return names;
}

struct LayoutFinder {
  void find() {
    if (!format.skip_lines) skip_titles();
    if (format.header ? *format.header : is_header()) {
      take_header(rows[0]);
      drop_rows(1);
    } else if (format.header != false) {
      take_names_from_comment();
    }
    sheet.ends_empty = profile.cells > profile.width;
    add_fields();
  }

  void drop_rows(std::size_t count) {
    sheet.text.consume_through(rows[count - 1].text);
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(count));
  }

  [[noreturn]] void fail(std::string_view cause) const { rows[0].fail(sheet.text, cause); }

  [[nodiscard]] bool is_wanted(const Cell& cell) const {
    return wanted.contains(lower_case(name_in(cell)));
  }

  [[nodiscard]] bool has_wanted_name(const Record& row) const {
    return std::ranges::any_of(row.cells, [&](const Cell& cell) { return is_wanted(cell); });
  }

  void skip_titles() {
    std::size_t data = 0;
    while (data + 1 < rows.size() && !profile.is_data(rows[data])) ++data;
    // Of two rows like a header, the second is bad data, unless a blank line or a name says not.
    std::optional<std::size_t> header;
    for (std::size_t i = 0; i < data && format.header != false; ++i) {
      const Record& row = rows[i];
      if (!profile.is_header(row) || (header && has_wanted_name(rows[*header]))) continue;
      const bool is_fuller = header && row.cells.size() > rows[*header].cells.size() &&
                             profile.lacks_row_names(rows[*header]);
      const bool is_apart = row.follows_blank && profile.has_numbers;
      if (!header || is_fuller || is_apart || has_wanted_name(row)) header = i;
    }
    std::size_t start = header.value_or(0);
    for (std::size_t i = 0; i < data && !header; ++i) {
      const Record& row = rows[i];
      const bool is_prose =
          sheet.dialect.separator == ' ' && !row.has_numbers() && row.cells.size() != profile.width;
      // A lone name where the others have text is a row with empty cells.
      const bool is_lone = row.filled() == 1 && profile.width > 1 &&
                           (row.cells.size() < profile.width ||
                            (profile.has_numbers && profile.among_numbers(row, Content::text)));
      // If the caller knows of a header, and no row looks like one, this may be it.
      const bool is_title = format.header != true && (is_prose || is_lone);
      const bool is_apart = rows[i + 1].follows_blank && row.cells.size() != profile.cells;
      if (start == i ? is_title || is_apart : is_apart && profile.has_numbers) start = i + 1;
    }
    if (start == 0) return;
    // Under one name, "1,5" may be one number as well as two.
    const bool has_one_name = !header && rows[start - 1].cells.size() == 1;
    drop_rows(start);
    const auto is_text = [](const Record& row) { return content_of(row.text) == Content::text; };
    if (has_one_name && format.separator == 0 && format.decimal == 0 &&
        std::ranges::none_of(rows, is_text)) {
      fail("it may be one number or two; set .format.decimal or .format.separator");
    }
  }

  [[nodiscard]] bool is_header() const {
    const Record& top = rows[0];
    if (has_wanted_name(top)) return true;
    const auto word = profile.among_numbers(top, Content::text);
    const bool has_names = profile.is_header(top) || (word && !top.has_numbers());
    if (has_names && !has_value_from_below(top)) return true;
    const auto answer = has_names || word ? std::nullopt : numbers_as_header(rows);
    if (answer) return *answer;
    sheet.fail_on(top, word.value_or(0),
                  "may be in data, a header or a title; set .format.header or .format.skip_lines");
  }

  // Such as a category, or a word for a gap. Joined files repeat their header whole.
  [[nodiscard]] bool has_value_from_below(const Record& top) const {
    return std::ranges::any_of(rows, [&](const Record& row) {
      if (row.text == top.text || row.cells.size() != top.cells.size()) return false;
      for (std::size_t i = 0; i < std::min(top.cells.size(), profile.width); ++i) {
        const bool is_word = profile.is_numeric[i] && top.cells[i].content == Content::text;
        if (is_word && row.cells[i].text == top.cells[i].text) return true;
      }
      return false;
    });
  }

  void take_header(const Record& header) {
    const bool is_plain = has_wanted_name(header) || profile.is_header(header);
    if (!is_plain && format.header && format.comment_mark == 0 && take_names_from_comment()) {
      fail(
          "the header may be this row or the comment above it; set .format.comment_mark for the "
          "row, or unset .format.header");
    }
    if (profile.lacks_row_names(header)) {
      // R quotes its header. Without quotes, this may be a title above a column that counts.
      if (header.cells[0].quote == 0 && !format.header && !has_wanted_name(header)) {
        fail("it may be a title, or a header without row names; set .format.skip_lines or .header");
      }
      names.emplace_back();
    }
    for (const Cell& cell : header.cells) names.push_back(name_in(cell));
    while (names.size() > profile.width && names.back().empty()) names.pop_back();
    const bool fits = names.size() >= profile.width && names.size() <= profile.cells;
    if (fits || rows.size() == 1) return;
    fail(fmt::format("the header has {} names, but rows have {} cells between {}; {}", names.size(),
                     profile.cells, separator_name(sheet.dialect.separator),
                     "if it is a title, set .format.skip_lines"));
  }

  // np.savetxt writes its header as a comment, with whatever separator its caller chose. The mark
  // belongs to the first name in "%,speed", and where the caller asks for "%fat".
  bool take_names_from_comment() {
    if (sheet.comment.empty()) return false;
    const std::string_view rest = after_mark(sheet.comment);
    Dialect dialect = sheet.dialect;
    Record comment = as_row(sheet.comment, dialect);
    const bool is_name = dialect.separator != ' ' && rest[0] == dialect.separator;
    if (comment.extent() != profile.width || !(is_name || is_wanted(comment.cells[0]))) {
      comment = as_row(rest, dialect);
    }
    for (const char separator : {',', ' '}) {
      dialect.separator = separator;
      if (comment.cells.size() == 1 && profile.width > 1) comment = as_row(rest, dialect);
    }
    if (comment.extent() != profile.width) return false;
    if (comment.has_numbers() && !has_wanted_name(comment)) return false;
    for (const Cell& cell : std::span(comment.cells).first(profile.width)) {
      std::string& name = names.emplace_back(name_in(cell));
      // In "# a, b" on a file with spaces, the commas are no part of the names.
      if (name.ends_with(',')) name.pop_back();
    }
    if (sheet.comment.data() >= sheet.text.lines().data())
      sheet.text.consume_through(sheet.comment);
    return true;
  }

  void add_fields() {
    bool is_indent = sheet.dialect.separator == '\t';
    for (std::size_t i = 0; i < (names.empty() ? profile.width : names.size()); ++i) {
      const bool is_empty = i >= profile.width || profile.is_empty[i];
      is_indent = is_indent && is_empty;
      Role role = Role::data;
      if (names.empty() ? is_indent : is_empty && names[i].empty()) role = Role::blank;
      const bool is_index = i == 0 && role == Role::data && names.size() > 1 &&
                            (names[0].empty() || names[0] == "Unnamed: 0");
      if (is_index) role = Role::row_names;
      std::int64_t text_over_numbers = 0;
      for (const Cell& cell : column_of(rows, i).cells) {
        if (cell.content == Content::missing) continue;
        const bool is_text = cell.content == Content::text || plain_boolean(cell.text);
        text_over_numbers += is_text ? 1 : -1;
        if (is_index && !is_text && cell.text.find_first_of(".,") != npos) role = Role::unnamed;
      }
      sheet.fields.push_back({role, text_over_numbers > 0});
    }
  }

  Sheet& sheet;
  const Profile profile;
  const CsvFormat& format = sheet.options.format;
  std::vector<Record>& rows = sheet.sample;
  std::vector<std::string>& names = sheet.names;
  std::set<std::string> wanted = names_in(sheet.options);
};

}  // namespace

void find_layout(Sheet& sheet, std::size_t width) { LayoutFinder{sheet, {sheet, width}}.find(); }

}  // namespace kinglet::detail::csv
