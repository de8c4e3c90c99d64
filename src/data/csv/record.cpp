#include "src/data/csv/record.hpp"

#include <algorithm>

#include "src/data/csv/encoding.hpp"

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
    const std::string_view start = text_.substr(at_);
    if (dialect_.comments && !is_spreadsheet_error(start) &&
        (start[0] == '#' || start[0] == '%' || start.starts_with("//"))) {
      record_.kind = Record::Kind::comment;
      at_ = text_.find_first_not_of(start[0], at_);
      text_ = text_.substr(0, text_.find('\n', at_) + 1);
    }
    do {
      if (record_.cells.size() == dialect_.most_cells) {
        if (record_.kind != Record::Kind::comment) record_.kind = Record::Kind::too_wide;
        break;
      }
      skip_blanks();
      if (!take_quoted()) take_plain();
    } while (record_.kind != Record::Kind::open_quote && take_separator());
    record_.bytes = text_.find('\n', at_) + 1;
  }

 private:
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
    return text_[at] == '#' && dialect_.comments && at > 0 && is_blank(text_[at - 1]) &&
           !is_spreadsheet_error(text_.substr(at)) && record_.kind != Record::Kind::comment;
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
      if (close == npos && record_.kind == Record::Kind::cells) {
        record_.kind = Record::Kind::open_quote;
      }
      if (close == npos || text_[close] == '\n') return false;
      std::size_t after = close + 1;
      while (is_blank(text_[after]) && !ends_cell(text_[after])) ++after;
      if (ends_cell(text_[after])) {
        const std::string_view inside = text_.substr(at_ + 1, close - at_ - 1);
        record_.lines += static_cast<std::size_t>(std::ranges::count(inside, '\n'));
        record_.cells.push_back({trimmed(inside), quote});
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

std::size_t Record::extent() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].text.empty()) --count;
  return count;
}

void split_record(std::string_view lines, const Dialect& dialect, Record& record) {
  record.kind = Record::Kind::cells;
  record.cells.clear();
  record.lines = 1;
  Splitter(lines, dialect, record).split();
  // pandas writes "" for the missing value of a single column.
  const bool is_lone_quoted = record.cells.size() == 1 && record.cells[0].quote != 0;
  if (record.kind == Record::Kind::cells && record.extent() == 0 && !is_lone_quoted) {
    record.kind = Record::Kind::blank;
  }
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
  return std::string(trimmed(composed(as_utf8(name))));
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
