#include "src/data/csv/layout.hpp"

#include <algorithm>
#include <set>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/data/csv/profile.hpp"

namespace kinglet::detail::csv {
namespace {

bool has_decimal_mark(const Cell& cell) {
  return cell.text.find_first_of(".,") != std::string_view::npos;
}

class LayoutFinder {
 public:
  LayoutFinder(const Text& text, const Sample& sample, const CsvFormat& format,
               const std::optional<std::string>& wanted)
      : text_(text), sample_(sample), format_(format), wanted_(wanted), profile_(sample) {}

  Layout find() {
    if (!format_.skip_lines) skip_titles();
    const SampleRow& top = rows_[0];
    if (format_.header ? *format_.header : is_header()) {
      if (profile_.lacks_row_names(top)) add_row_names(top);
      for (const Cell& cell : top.cells) layout_.names.push_back(name_in(cell));
      rows_ = rows_.subspan(1);
      check_header_width(top);
    } else if (format_.header != false) {
      take_names_from_comment();
    }
    layout_.first_row = sample_.rows.size() - rows_.size();
    assign_roles();
    layout_.starts_with_text = !profile_.is_numeric(0);
    return std::move(layout_);
  }

 private:
  [[nodiscard]] bool has_wanted_name(const Record& row) const {
    if (!wanted_) return false;
    const std::string name = lower_case(*wanted_);
    return std::ranges::any_of(row.cells,
                               [&](const Cell& cell) { return lower_case(name_in(cell)) == name; });
  }

  // R quotes its header. Without quotes, this may as well be a title above a column that counts.
  void add_row_names(const SampleRow& header) {
    if (header.cells[0].quote == 0 && !format_.header && !has_wanted_name(header)) {
      text_.fail_on_line(header.line,
                         "it may be a title, or a header that leaves out the row names; set "
                         ".format.skip_lines or .format.header");
    }
    layout_.names.emplace_back();
  }

  // A lone name where the others have text is a row with empty cells.
  [[nodiscard]] bool is_lone_title(const SampleRow& row) const {
    if (filled_cells(row) != 1 || profile_.width() == 1) return false;
    return row.cells.size() < profile_.width() || profile_.misplaced_text(row);
  }

  void skip_titles() {
    std::size_t data = 0;
    while (data + 1 < rows_.size() && !profile_.is_data(rows_[data])) ++data;
    // Of two rows like a header, the second is bad data, unless a blank line or a name says not.
    std::optional<std::size_t> header;
    for (std::size_t i = 0; i < data && format_.header != false; ++i) {
      const SampleRow& row = rows_[i];
      if (!profile_.is_header(row) || (header && has_wanted_name(rows_[*header]))) continue;
      const bool is_fuller = header && row.cells.size() > rows_[*header].cells.size() &&
                             profile_.lacks_row_names(rows_[*header]);
      if (!header || is_fuller || row.follows_blank || has_wanted_name(row)) header = i;
    }
    std::size_t start = header.value_or(0);
    for (std::size_t i = 0; i < data && !header; ++i) {
      const SampleRow& row = rows_[i];
      const bool is_prose = sample_.dialect.separator == ' ' && row.count(Content::number) == 0 &&
                            row.cells.size() != profile_.width();
      // If the caller knows of a header, and no row looks like one, this may be it.
      const bool is_title = format_.header != true && (is_prose || is_lone_title(row));
      const bool is_apart = rows_[i + 1].follows_blank && row.cells.size() != sample_.width;
      if (is_apart || (start == i && is_title)) start = i + 1;
    }
    if (!header && start > 0) refuse_split_numbers(rows_[start - 1], rows_.subspan(start));
    rows_ = rows_.subspan(start);
  }

  // Under one name, "1,5" may be one number as well as two.
  void refuse_split_numbers(const SampleRow& title, std::span<const SampleRow> rows) const {
    if (title.cells.size() != 1 || format_.separator != 0 || format_.decimal != 0) return;
    const auto line_of = [&](const SampleRow& row) {
      return text_.lines().substr(row.end - row.bytes, row.bytes - 1);
    };
    if (std::ranges::all_of(rows, [&](const SampleRow& row) {
          return content_of(line_of(row)) != Content::text;
        })) {
      text_.fail_on_cell(rows[0].line, 0, "", line_of(rows[0]),
                         "may be one number or two; set .format.decimal or .format.separator");
    }
  }

  [[nodiscard]] bool is_header() const {
    const SampleRow& top = rows_[0];
    if (profile_.is_header(top) || has_wanted_name(top) || counts_columns(1)) return true;
    auto doubt = profile_.misplaced_text(top);
    if (doubt && top.count(Content::number) == 0) return true;
    if (!doubt) doubt = numeric_names();
    if (doubt) {
      text_.fail_on_cell(top.line, *doubt, "", top.cells[*doubt].text,
                         "leaves it open whether this row is data, a header or a title; set "
                         ".format.header or .format.skip_lines");
    }
    return false;
  }

  // pandas names columns 0, 1, 2 and so on, after an empty cell if it writes its index.
  [[nodiscard]] bool counts_columns(std::size_t first) const {
    const std::vector<Cell>& cells = rows_[0].cells;
    if (cells.size() <= first || rows_.size() < 2) return false;
    if (first == 1 && !cells[0].text.empty()) return false;
    for (std::size_t i = first; i < cells.size(); ++i) {
      if (cells[i].text != std::to_string(i - first)) return false;
    }
    return first == 0 || !profile_.is_empty(0);
  }

  // A cell that suggests a header although the row has numbers: those of pandas above fractions,
  // or rising ones, such as years, beside a name that none of the repeating classes below has.
  [[nodiscard]] std::optional<std::size_t> numeric_names() const {
    const SampleRow& top = rows_[0];
    const auto below = rows_.subspan(1);
    const std::size_t counted = counts_columns(0) ? top.cells.size() : 0;
    for (std::size_t column = 0; column < counted; ++column) {
      const auto has_fraction = [&](const SampleRow& row) {
        return column < row.cells.size() && has_decimal_mark(row.cells[column]);
      };
      if (std::ranges::all_of(below, has_fraction)) return column;
    }
    std::vector<std::string> numbers;
    for (std::size_t column = 0; column < top.cells.size(); ++column) {
      if (top.contents[column] != Content::number) continue;
      numbers.push_back(natural_key(top.cells[column].text));
    }
    if (numbers.size() < 2 ||
        std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end()) {
      return std::nullopt;
    }
    const auto column = static_cast<std::size_t>(std::ranges::find(top.contents, Content::text) -
                                                 top.contents.begin());
    if (column == top.cells.size()) return std::nullopt;
    std::set<std::string_view> classes;
    for (const SampleRow& row : below) {
      if (column < row.cells.size()) classes.insert(row.cells[column].text);
    }
    const bool stands_out = !below.empty() && 2 * classes.size() <= below.size() &&
                            !classes.contains(top.cells[column].text);
    return stands_out ? std::optional(column) : std::nullopt;
  }

  void check_header_width(const SampleRow& header) {
    std::vector<std::string>& names = layout_.names;
    while (names.size() > profile_.width() && names.back().empty()) names.pop_back();
    if (rows_.empty() || (names.size() >= profile_.width() && names.size() <= sample_.width))
      return;
    text_.fail_on_line(
        header.line,
        fmt::format("the header has {} names, but rows have {} cells between {}; if "
                    "it is a title, set .format.skip_lines",
                    names.size(), sample_.width, separator_name(sample_.dialect.separator)));
  }

  // np.savetxt writes its header as a comment, with whatever separator its caller chose.
  void take_names_from_comment() {
    Record comment = sample_.comment;
    if (comment.cells.size() == 1 && profile_.width() > 1) {
      const std::string line = std::string(comment.cells[0].text) + '\n';
      for (const char separator : {',', ' '}) {
        split_record(line, {separator, false, sample_.dialect.most_cells}, comment);
        if (take_names(comment)) return;
      }
    } else {
      take_names(comment);
    }
  }

  bool take_names(const Record& comment) {
    if (comment.extent() != profile_.width()) return false;
    const auto cells = std::span(comment.cells).first(profile_.width());
    if (std::ranges::any_of(cells, is_number) && !has_wanted_name(comment)) return false;
    for (const Cell& cell : cells) layout_.names.push_back(name_in(cell));
    // In "# a, b" on a file with spaces, the commas are no part of the names.
    for (std::string& name : layout_.names) {
      if (name.ends_with(',')) name.pop_back();
    }
    return true;
  }

  void assign_roles() {
    const bool has_names = !layout_.names.empty();
    layout_.roles.assign(has_names ? layout_.names.size() : profile_.width(), Role::data);
    bool is_indent = sample_.dialect.separator == '\t';
    for (std::size_t column = 0; column < layout_.roles.size(); ++column) {
      const bool is_blank = profile_.is_empty(column) && layout_.name(column).empty();
      is_indent = is_indent && is_blank;
      if (is_blank && (has_names || is_indent)) layout_.roles[column] = Role::blank;
    }
    if (!has_names || layout_.roles.size() < 2 || layout_.roles[0] == Role::blank) return;
    if (!layout_.names[0].empty() && layout_.names[0] != "Unnamed: 0") return;
    const bool has_fractions = std::ranges::any_of(rows_, [](const SampleRow& row) {
      return row.contents[0] == Content::number && has_decimal_mark(row.cells[0]);
    });
    layout_.roles[0] = has_fractions ? Role::unnamed : Role::row_names;
  }

  const Text& text_;
  const Sample& sample_;
  const CsvFormat& format_;
  const std::optional<std::string>& wanted_;
  Profile profile_;
  std::span<const SampleRow> rows_ = sample_.rows;
  Layout layout_;
};

}  // namespace

Layout find_layout(const Text& text, const Sample& sample, const CsvFormat& format,
                   const std::optional<std::string>& wanted) {
  return LayoutFinder(text, sample, format, wanted).find();
}

}  // namespace kinglet::detail::csv
