#include "src/data/csv/record.hpp"

namespace kinglet::detail::csv {
namespace {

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

struct Splitter {
  void split() {
    skip_blanks();
    if (starts_comment()) record.kind = Record::Kind::comment;
    while (record.kind == Record::Kind::cells) {
      skip_blanks();
      if (!take_quoted()) take_plain();
      if (record.kind != Record::Kind::cells || !take_separator()) break;
      if (record.cells.size() >= dialect.most_cells) record.kind = Record::Kind::too_wide;
    }
    record.text = text.substr(0, text.find('\n', at));
  }

  [[nodiscard]] bool starts_comment() const {
    const std::string_view rest = text.substr(at);
    const bool is_marked = dialect.comment_mark != 0
                               ? rest[0] == dialect.comment_mark
                               : rest[0] == '#' || rest[0] == '%' || rest.starts_with("//");
    return dialect.comments && is_marked && !is_spreadsheet_error(rest);
  }

  [[nodiscard]] bool ends_cell(char byte) const {
    return byte == '\n' || byte == dialect.separator || (byte == '\t' && dialect.separator == ' ');
  }

  void skip_blanks() {
    while (text[at] == ' ' || (text[at] == '\t' && dialect.separator != '\t')) ++at;
  }

  bool take_separator() {
    if (dialect.separator == ' ') skip_blanks();
    if (text[at] == '\n') return false;
    if (dialect.separator == ' ') return !starts_remark();
    return text[at++] == dialect.separator;
  }

  // A comment at the end of a row, as in "1.5  # checked".
  [[nodiscard]] bool starts_remark() const {
    return text[at] == '#' && is_blank(text[at - 1]) && starts_comment();
  }

  void take_plain() {
    const std::size_t start = at;
    while (!ends_cell(text[at]) && text[at] != '#') ++at;
    if (at == start || !starts_remark() ||
        text.find_first_not_of("0123456789+-.,eE \t", start) < at) {
      while (!ends_cell(text[at])) ++at;
    }
    record.cells.push_back({trimmed(text.substr(start, at - start))});
  }

  // A quote that does not close right before the cell's end is an ordinary character.
  bool take_quoted() {
    const char quote = text[at];
    if (quote != '"' && quote != '\'') return false;
    const char stops[] = {quote, quote == '"' ? quote : '\n', 0};
    for (std::size_t close = at + 1;; ++close) {
      close = text.find_first_of(stops, close);
      if (close == npos) record.kind = Record::Kind::open_quote;
      if (close == npos || text[close] == '\n') return false;
      std::size_t after = close + 1;
      while (is_blank(text[after]) && !ends_cell(text[after])) ++after;
      if (ends_cell(text[after])) {
        record.cells.push_back({trimmed(text.substr(at + 1, close - at - 1)), quote});
        at = after;
        return true;
      }
      if (text[close - 1] == '\\') continue;
      if (text[++close] != quote) return false;
    }
  }

  std::string_view text;
  const Dialect& dialect;
  Record& record;
  std::size_t at = 0;
};

}  // namespace

void split_record(std::string_view lines, const Dialect& dialect, Record& record) {
  record.kind = Record::Kind::cells;
  record.cells.clear();
  Splitter{lines, dialect, record}.split();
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

Record column_of(std::span<const Record> rows, std::size_t column) {
  Record all;
  for (const Record& row : rows) {
    if (column < row.cells.size()) all.cells.push_back(row.cells[column]);
  }
  return all;
}

void check_record(const TextFile& text, const Record& row) {
  if (row.kind == Record::Kind::open_quote) row.fail(text, "a quote opens here and does not close");
  if (row.kind != Record::Kind::too_wide) return;
  row.fail(text,
           fmt::format("it has more than the {} cells of FileLimits::columns", row.cells.size()));
}

std::string separator_name(char separator) {
  constexpr const char* names[] = {"commas", "semicolons", "tabs", "spaces", "line ends"};
  const std::size_t index = std::string_view(",;\t \n").find(separator);
  return index == npos ? in_quotes({&separator, 1}) : names[index];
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
