#include "src/data/csv/layout.hpp"

#include <set>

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

class LayoutFinder {
 public:
  LayoutFinder(const TextFile& text, const Sample& sample, const TableOptions& options)
      : text_(text),
        sample_(sample),
        format_(options.format),
        wanted_(names_in(options)),
        profile_(sample) {}

  Layout find() {
    if (!format_.skip_lines) skip_titles();
    if (format_.header ? *format_.header : is_header()) {
      take_header(rows_[0]);
      rows_ = rows_.subspan(1);
    } else if (format_.header != false) {
      take_names_from_comment();
    }
    layout_.rows = rows_;
    layout_.ends_empty = profile_.cells > profile_.width;
    assign_roles();
    return std::move(layout_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    text_.fail("line {}: {}", rows_[0].line(text_), cause);
  }

  [[nodiscard]] bool is_wanted(const Cell& cell) const {
    return wanted_.contains(lower_case(name_in(cell)));
  }

  [[nodiscard]] bool has_wanted_name(const Record& row) const {
    return std::ranges::any_of(row.cells, [&](const Cell& cell) { return is_wanted(cell); });
  }

  void skip_titles() {
    std::size_t data = 0;
    while (data + 1 < rows_.size() && !profile_.is_data(rows_[data])) ++data;
    // Of two rows like a header, the second is bad data, unless a blank line or a name says not.
    std::optional<std::size_t> header;
    for (std::size_t i = 0; i < data && format_.header != false; ++i) {
      const Record& row = rows_[i];
      if (!profile_.is_header(row) || (header && has_wanted_name(rows_[*header]))) continue;
      const bool is_fuller = header && row.cells.size() > rows_[*header].cells.size() &&
                             profile_.lacks_row_names(rows_[*header]);
      const bool is_apart = row.follows_blank && profile_.has_numbers;
      if (!header || is_fuller || is_apart || has_wanted_name(row)) header = i;
    }
    std::size_t start = header.value_or(0);
    for (std::size_t i = 0; i < data && !header; ++i) {
      const Record& row = rows_[i];
      const bool is_prose = sample_.dialect.separator == ' ' && row.count(Content::number) == 0 &&
                            row.cells.size() != profile_.width;
      // A lone name where the others have text is a row with empty cells.
      const bool is_lone = row.filled() == 1 && profile_.width > 1 &&
                           (row.cells.size() < profile_.width ||
                            (profile_.has_numbers && profile_.among_numbers(row, Content::text)));
      // If the caller knows of a header, and no row looks like one, this may be it.
      const bool is_title = format_.header != true && (is_prose || is_lone);
      const bool is_apart = rows_[i + 1].follows_blank && row.cells.size() != profile_.cells;
      if (start == i ? is_title || is_apart : is_apart && profile_.has_numbers) start = i + 1;
    }
    if (start == 0) return;
    const Record& title = rows_[start - 1];
    layout_.last_heading = title.text;
    rows_ = rows_.subspan(start);
    // Under one name, "1,5" may be one number as well as two.
    if (!header && title.cells.size() == 1 && format_.separator == 0 && format_.decimal == 0 &&
        std::ranges::none_of(
            rows_, [](const Record& row) { return content_of(row.text) == Content::text; })) {
      fail("it may be one number or two; set .format.decimal or .format.separator");
    }
  }

  [[nodiscard]] bool is_header() const {
    const Record& top = rows_[0];
    if (has_wanted_name(top)) return true;
    const auto word = profile_.among_numbers(top, Content::text);
    IsHeader answer = IsHeader::maybe;
    if (profile_.is_header(top) || (word && top.count(Content::number) == 0)) {
      if (!has_value_from_below(top)) answer = IsHeader::yes;
    } else if (!word) {
      answer = numbers_as_header(rows_);
    }
    if (answer != IsHeader::maybe) return answer == IsHeader::yes;
    text_.fail(
        "{} leaves it open whether this row is data, a header or a title; set .format.header "
        "or .format.skip_lines",
        describe(text_, top, word.value_or(0)));
  }

  // Such as a category, or a word for a gap. Joined files repeat their header whole.
  [[nodiscard]] bool has_value_from_below(const Record& top) const {
    return std::ranges::any_of(rows_, [&](const Record& row) {
      if (row.text == top.text || row.cells.size() != top.cells.size()) return false;
      for (std::size_t i = 0; i < std::min(top.cells.size(), profile_.width); ++i) {
        const bool is_word = profile_.is_numeric[i] && top.cells[i].content == Content::text;
        if (is_word && row.cells[i].text == top.cells[i].text) return true;
      }
      return false;
    });
  }

  void take_header(const Record& header) {
    const bool is_plain = has_wanted_name(header) || profile_.is_header(header);
    if (!is_plain && format_.header && format_.comment_mark == 0 && take_names_from_comment()) {
      fail(
          "the header may be this row or the comment above it; set .format.comment_mark "
          "for the row, or leave .format.header unset");
    }
    std::vector<std::string>& names = layout_.names;
    if (profile_.lacks_row_names(header)) {
      // R quotes its header. Without quotes, this may be a title above a column that counts.
      if (header.cells[0].quote == 0 && !format_.header && !has_wanted_name(header)) {
        fail(
            "it may be a title, or a header that leaves out the row names; set "
            ".format.skip_lines or .format.header");
      }
      names.emplace_back();
    }
    for (const Cell& cell : header.cells) names.push_back(name_in(cell));
    layout_.last_heading = header.text;
    while (names.size() > profile_.width && names.back().empty()) names.pop_back();
    if (rows_.size() == 1 || (names.size() >= profile_.width && names.size() <= profile_.cells))
      return;
    fail(
        fmt::format("the header has {} names, but rows have {} cells between {}; if "
                    "it is a title, set .format.skip_lines",
                    names.size(), profile_.cells, separator_name(sample_.dialect.separator)));
  }

  // np.savetxt writes its header as a comment, with whatever separator its caller chose. The mark
  // belongs to the first name in "%,speed", and where the caller asks for "%fat".
  bool take_names_from_comment() {
    if (sample_.comment.empty()) return false;
    const std::string_view rest = after_mark(sample_.comment);
    Dialect dialect = sample_.dialect;
    Record comment = as_row(sample_.comment, dialect);
    const bool is_name = dialect.separator != ' ' && rest[0] == dialect.separator;
    if (comment.extent() != profile_.width || !(is_name || is_wanted(comment.cells[0]))) {
      comment = as_row(rest, dialect);
    }
    for (const char separator : {',', ' '}) {
      dialect.separator = separator;
      if (comment.cells.size() == 1 && profile_.width > 1) comment = as_row(rest, dialect);
    }
    if (comment.extent() != profile_.width) return false;
    if (comment.count(Content::number) > 0 && !has_wanted_name(comment)) return false;
    for (const Cell& cell : std::span(comment.cells).first(profile_.width)) {
      std::string& name = layout_.names.emplace_back(name_in(cell));
      // In "# a, b" on a file with spaces, the commas are no part of the names.
      if (name.ends_with(',')) name.pop_back();
    }
    if (layout_.last_heading.empty()) layout_.last_heading = sample_.comment;
    return true;
  }

  void assign_roles() {
    const std::vector<std::string>& names = layout_.names;
    std::vector<Role>& roles = layout_.roles;
    roles.assign(names.empty() ? profile_.width : names.size(), Role::data);
    bool is_indent = sample_.dialect.separator == '\t';
    for (std::size_t column = 0; column < roles.size(); ++column) {
      const bool is_empty = column >= profile_.width || profile_.is_empty[column];
      is_indent = is_indent && is_empty;
      if (names.empty() ? is_indent : is_empty && names[column].empty())
        roles[column] = Role::blank;
    }
    if (names.size() < 2 || roles[0] == Role::blank) return;
    if (!names[0].empty() && names[0] != "Unnamed: 0") return;
    const bool has_fractions = std::ranges::any_of(column_of(rows_, 0).cells, [](const Cell& cell) {
      return cell.content == Content::number && cell.text.find_first_of(".,") != std::string::npos;
    });
    roles[0] = has_fractions ? Role::unnamed : Role::row_names;
  }

  const TextFile& text_;
  const Sample& sample_;
  const CsvFormat& format_;
  std::set<std::string> wanted_;
  Profile profile_;
  std::span<const Record> rows_ = sample_.rows;
  Layout layout_{sample_.dialect};
};

}  // namespace

Layout find_layout(const TextFile& text, const Sample& sample, const TableOptions& options) {
  return LayoutFinder(text, sample, options).find();
}

}  // namespace kinglet::detail::csv
