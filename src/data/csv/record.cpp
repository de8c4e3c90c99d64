#include "src/data/csv/record.hpp"

#include "src/base/text.hpp"
#include "src/data/csv/number.hpp"

namespace kinglet::detail::csv {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

// Such as #N/A, #DIV/0! in any language, and the #### of a column that is too narrow.
bool is_spreadsheet_error(std::string_view text) {
  if (text.starts_with("#N/A") || text.starts_with("#NV")) return true;
  if (text.starts_with("###")) {
    const std::string_view rest = text.substr(text.find_first_not_of('#'));
    return (rest[0] == ',' || rest[0] == ';') && rest[1] != rest[0] && rest[1] != '\n';
  }
  if (!text.starts_with('#')) return false;
  const auto is_in_word = [](char byte) {
    return (byte >= 'A' && byte <= 'Z') || byte == '/' || byte == '0' || (byte & 0x80) != 0;
  };
  const auto* const end = std::find_if_not(text.data() + 1, text.data() + text.size(), is_in_word);
  return end - text.data() > 2 && (*end == '!' || *end == '?');
}

class Splitter {
 public:
  Splitter(std::string_view lines, const Dialect& dialect, Record& record)
      : text_(lines), dialect_(dialect), record_(record) {}

  void split() {
    skip_blanks();
    if (starts_comment(at_)) record_.kind = Record::Kind::comment;
    while (record_.kind == Record::Kind::cells) {
      skip_blanks();
      if (!take_quoted()) take_plain();
      if (record_.kind != Record::Kind::cells || !take_separator()) break;
      if (record_.cells.size() >= dialect_.most_cells) record_.kind = Record::Kind::too_wide;
    }
    record_.text = text_.substr(0, text_.find('\n', at_));
  }

 private:
  [[nodiscard]] bool starts_comment(std::size_t at) const {
    const std::string_view rest = text_.substr(at);
    const bool is_marked = dialect_.comment_mark != 0
                               ? rest[0] == dialect_.comment_mark
                               : rest[0] == '#' || rest[0] == '%' || rest.starts_with("//");
    return dialect_.comments && is_marked && !is_spreadsheet_error(rest);
  }

  [[nodiscard]] bool ends_cell(char byte) const {
    return byte == '\n' || byte == dialect_.separator ||
           (byte == '\t' && dialect_.separator == ' ');
  }

  void skip_blanks() {
    while (text_[at_] == ' ' || (text_[at_] == '\t' && dialect_.separator != '\t')) ++at_;
  }

  bool take_separator() {
    if (dialect_.separator == ' ') skip_blanks();
    if (text_[at_] == '\n') return false;
    if (dialect_.separator == ' ') return !starts_remark(at_);
    return text_[at_++] == dialect_.separator;
  }

  // A comment at the end of a row, as in "1.5  # checked".
  [[nodiscard]] bool starts_remark(std::size_t at) const {
    return text_[at] == '#' && is_blank(text_[at - 1]) && starts_comment(at);
  }

  void take_plain() {
    const std::size_t start = at_;
    bool may_have_remark = true;
    for (; !ends_cell(text_[at_]); ++at_) {
      if (text_[at_] != '#' || !may_have_remark) continue;
      may_have_remark = false;
      if (at_ > start && starts_remark(at_) &&
          text_.find_first_not_of("0123456789+-.,eE \t", start) == at_) {
        break;
      }
    }
    record_.cells.push_back({trimmed(text_.substr(start, at_ - start))});
  }

  // A quote that does not close right before the cell's end is an ordinary character.
  bool take_quoted() {
    const char quote = text_[at_];
    if (quote != '"' && quote != '\'') return false;
    const char stops[] = {quote, quote == '"' ? quote : '\n', 0};
    for (std::size_t close = at_ + 1;; ++close) {
      close = text_.find_first_of(stops, close);
      if (close == npos) record_.kind = Record::Kind::open_quote;
      if (close == npos || text_[close] == '\n') return false;
      std::size_t after = close + 1;
      while (is_blank(text_[after]) && !ends_cell(text_[after])) ++after;
      if (ends_cell(text_[after])) {
        record_.cells.push_back({trimmed(text_.substr(at_ + 1, close - at_ - 1)), quote});
        at_ = after;
        return true;
      }
      if (text_[close - 1] == '\\') continue;
      if (text_[++close] != quote) return false;
    }
  }

  std::string_view text_;
  const Dialect& dialect_;
  Record& record_;
  std::size_t at_ = 0;
};

}  // namespace

void Record::classify() {
  for (Cell& cell : cells) cell.content = content_of(cell.text);
}

std::size_t Record::extent() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].text.empty()) --count;
  return count;
}

void split_record(std::string_view lines, const Dialect& dialect, Record& record) {
  record.kind = Record::Kind::cells;
  record.cells.clear();
  Splitter(lines, dialect, record).split();
  // pandas writes "" for the missing value of a single column.
  const bool is_lone_quoted = record.cells.size() == 1 && record.cells[0].quote != 0;
  if (record.kind == Record::Kind::cells && record.extent() == 0 && !is_lone_quoted) {
    record.kind = Record::Kind::blank;
  }
}

Record as_row(std::string_view line, const Dialect& dialect) {
  Record row;
  split_record({line.data(), line.size() + 1}, {dialect.separator, dialect.most_cells}, row);
  row.classify();
  return row;
}

std::string_view after_mark(std::string_view comment) {
  const std::size_t mark = comment.find_first_not_of(" \t");
  return comment.substr(std::min(comment.find_first_not_of(comment[mark], mark), comment.size()));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : 2);
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : 2);
  }
  return text;
}

std::string name_in(const Cell& cell) {
  std::string name;
  const std::string_view text = cell.text;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escapes = cell.quote != 0 && i + 1 < text.size() && text[i + 1] == cell.quote;
    if (escapes && (text[i] == cell.quote || text[i] == '\\')) ++i;
    name += text[i];
  }
  return std::string(trimmed(normalized(name)));
}

std::string describe(const TextFile& text, const Record& row, std::size_t column,
                     std::string_view name) {
  const std::string cell = normalized(row.cells[column].text);
  return fmt::format("line {}, column {}{}: {}", row.line(text), column + 1,
                     name.empty() ? "" : " (" + in_quotes(name) + ")",
                     cell.empty() ? "the cell" : in_quotes(cell));
}

void check_record(const TextFile& text, const Record& row) {
  if (row.kind == Record::Kind::open_quote) {
    text.fail("line {}: a quote opens here and does not close", row.line(text));
  } else if (row.kind == Record::Kind::too_wide) {
    text.fail("line {}: it has more than the {} cells of FileLimits::columns", row.line(text),
              row.cells.size());
  }
}

std::string separator_name(char separator) {
  if (separator == ',') return "commas";
  if (separator == ';') return "semicolons";
  if (separator == '\t') return "tabs";
  if (separator == ' ') return "spaces";
  if (separator == '\n') return "line ends";
  return {'"', separator, '"'};
}

}  // namespace kinglet::detail::csv
